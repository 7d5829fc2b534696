benchmarks += \
	%D%/balance %D%/history %D%/plan_methods %D%/plan_queues \
	%D%/plan_scale %D%/read_workflow %D%/sim_alone %D%/sim_busy \
	%D%/sim_gpus %D%/sim_parallel %D%/sim_played %D%/tally
