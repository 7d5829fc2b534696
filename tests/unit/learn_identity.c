/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kind, sample and run that a job's texts show. */
#include <stdlib.h>

#include "src/common/base/alloc.h"
#include "src/common/learn/identity.h"
#include "tests/unit/unit.h"

#define UUID "0b9f6a52-7c1e-4d0a-9a3b-5e2f8c7d1234"
#define TASK "/w/work/1f/0123456789abcdef0123456789abcd"
#define SCRIPT "sbatch -t 5 /w/.snakemake/tmp.k3x/snakejob.bwa_map.7.sh"
#define WRAP \
	"sbatch -J x --wrap=cd /w && python -m snakemake --target-jobs " \
	"'bwa_map:sample=a,unit=1' --wait-for-files '/w/.snakemake/tmp.k3x' " \
	"'a.fq'"

/* "expected" is TOOL|KIND|SAMPLE|RUN. */
static void _expect(ht_job_texts_t texts, const char *expected)
{
	ht_hint_t hint = ht_hint_parse(texts.comment);
	ht_identity_t identity = ht_identify(&texts, &hint);
	char *found = ht_format("%s|%s|%s|%.*s", ht_tool_name(identity.tool),
				identity.kind, identity.sample,
				(int) identity.run.length, identity.run.start);

	assert_string_equal(found, expected);
	free(found);
}

#define EXPECT(expected, ...) \
	_expect((ht_job_texts_t){ .name = __VA_ARGS__ }, expected)

TEST(an_ordinary_job_is_of_its_names_stem_and_in_no_run)
{
	EXPECT("none|sim||", "sim_3-12", "group_meeting", "sbatch x", "/w");
	EXPECT("none|fastq2bfq||", "fastq2bfq");
	EXPECT("none|train-lr=||", "train-lr=0.1", NULL, NULL, "/w");
	EXPECT("none|unnamed||", "2024");
	EXPECT("none|unnamed||", UUID);
	EXPECT("none|unnamed||", NULL);
	EXPECT("none|a?[1m??||", "a\033[1m\n\xff");
	/* The job that runs the engine is no part of the run. */
	EXPECT("none|head||", "head", NULL, "sbatch --wrap snakemake", "/w");
}

TEST(snakemakes_executors_give_rule_wildcards_and_run)
{
	EXPECT("snakemake|bwa_map|A_1|" UUID, UUID,
	       "rule_bwa_map_wildcards_A_1", NULL, "/w");
	EXPECT("snakemake|step2||", "snakejob_step2_17");
	EXPECT("snakemake|step2||" UUID, "lab_" UUID, "rule_step2");
	EXPECT("snakemake|qc|x|" UUID, UUID, "group_qc_wildcards_x");
	EXPECT("snakemake|bwa_map|sample=a,unit=1|k3x", "snakejob_bwa_map_7",
	       NULL, WRAP, "/w");
	EXPECT("snakemake|bwa_map|sample=a,unit=1|" UUID, UUID, "bwa_map", WRAP,
	       "/w");
	EXPECT("snakemake|bwa_map||k3x", "snakejob.bwa_map.7.sh", NULL, SCRIPT,
	       "/w");
}

TEST(a_profile_may_spell_rule_and_wildcards_in_its_own_way)
{
	EXPECT("snakemake|sort|sample=liver|/w", "smk-sort-sample=liver", NULL,
	       NULL, "/w");
	EXPECT("snakemake|merge||/w", "smk-merge-", NULL, NULL, "/w");
	EXPECT("snakemake|bwa_map|sample=liver|/w", "bwa_map.sample=liver",
	       NULL, NULL, "/w");
	EXPECT("snakemake|bwa_map|sample=liver|/w", "bwa_map_sample=liver",
	       NULL, NULL, "/w");
	EXPECT("snakemake|bwa_map|liver|k3x", "bwa_map_liver", NULL, SCRIPT);
	EXPECT("snakemake|bwa_map|id=3|k3x", "lab:bwa_map:id=3", NULL, SCRIPT);
	EXPECT("snakemake|bwa_map||k3x", "mine", NULL, SCRIPT);
}

TEST(nextflows_tasks_share_the_work_directory)
{
	EXPECT("nextflow|FASTQC|liver|/w/work", "nf-FASTQC_(liver)", NULL, NULL,
	       TASK);
	EXPECT("nextflow|FASTQC|sample 1|/w", "nf-FASTQC (sample 1)", NULL,
	       NULL, "/w");
	EXPECT("nextflow|RNA_BOWTIE2|s_(1|", "nf-RNA_BOWTIE2_(s_(1))");
	EXPECT("nextflow|ALIGN|liver|", "nf-ALIGN__liver_");
	EXPECT("nextflow|ALIGN|liver|/w/work", "ALIGN (liver)", NULL, NULL,
	       TASK);
	EXPECT("nextflow|index||", "nf-index");
}

TEST(hints_come_first)
{
	EXPECT("snakemake|mine7||", "x", "rule_a hetero:kind=mine7");
	EXPECT("hint|A|s|night", "nf-A_(s)", "hetero:wf=night", NULL, TASK);
}

TEST(a_long_kind_keeps_its_end)
{
	char *name = ht_format("nf-%0200dEND (t)", 0);
	ht_identity_t identity = ht_identify(&(ht_job_texts_t){ .name = name },
					     &(ht_hint_t){ 0 });

	assert_string_equal(identity.kind + HT_KIND_SIZE - 4, "END");
	free(name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			an_ordinary_job_is_of_its_names_stem_and_in_no_run),
		cmocka_unit_test(
			snakemakes_executors_give_rule_wildcards_and_run),
		cmocka_unit_test(
			a_profile_may_spell_rule_and_wildcards_in_its_own_way),
		cmocka_unit_test(nextflows_tasks_share_the_work_directory),
		cmocka_unit_test(hints_come_first),
		cmocka_unit_test(a_long_kind_keeps_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
