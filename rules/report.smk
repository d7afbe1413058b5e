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
