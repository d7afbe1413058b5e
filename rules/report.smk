rule write_report:
    """Write the tables, the figures and reports/index.html."""
    input:
        plan.needs("write_report"),
    output:
        plan.index("write_report"),
    log:
        plan.log("write_report"),
    threads: plan.report_threads()
    resources:
        mem_mb=plan.memory_mb("write_report"),
        runtime=plan.minutes("write_report"),
    script:
        "../scripts/write_report.py"


rule report_page:
    """Let the report's path be a target. It is no job's output, which Snakemake would delete first."""
    name:
        plan.page()
    input:
        plan.indexes(),
    localrule: True
