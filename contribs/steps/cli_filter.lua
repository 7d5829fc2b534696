-- SPDX-License-Identifier: GPL-2.0-or-later
-- Lets "shetero steps" place the plain srun steps of every job. Copy this file
-- beside slurm.conf, and set CliFilterPlugins=lua. Whatever goes wrong with
-- shetero, the step runs as it was written.

-- srun is the shell's parent. None of the user's text enters the command.
local COMMAND = [[exec 2>/dev/null
	nodes=$(timeout -s KILL 2 "${SHETERO_PROGRAM:-shetero}" steps --place $PPID \
		</proc/$PPID/cmdline) && echo "$nodes"]]

local function place_step(options)
	if options["type"] ~= "srun" or os.getenv("SHETERO_STEPS") == "off" or
	    (tonumber(os.getenv("SLURM_JOB_NUM_NODES") or "") or 0) < 2 then
		return
	end
	local pipe = io.popen(COMMAND)
	local nodes = pipe:read("*a"):match("^([%w_.,-]+)\n$")
	pipe:close()
	-- Another filter may have named nodes, which shetero cannot see.
	if nodes and not options["nodelist"] and not options["exclude"] then
		options["nodelist"] = nodes
	end
end

function slurm_cli_setup_defaults(options, early)
	return slurm.SUCCESS
end

function slurm_cli_pre_submit(options, offset)
	pcall(place_step, options)
	return slurm.SUCCESS
end

function slurm_cli_post_submit(offset, job_id, step_id)
	return slurm.SUCCESS
end
