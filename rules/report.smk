rule write_report:
    """Write the tables, the figures and the page -> reports/."""
    input:
        labels=plan.indexes("label_phones"),
        profiles=plan.indexes("profile_classes"),
        scores=plan.indexes("score_trials"),
    output:
        report=plan.index("write_report"),
    log:
        plan.log("write_report"),
    threads: plan.report_threads()
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/write_report.py"


rule report_page:
    """Let the report's path be a target. It is no job's output, which Snakemake would delete first."""
    name:
        plan.page()
    input:
        plan.indexes(),
    localrule: True
