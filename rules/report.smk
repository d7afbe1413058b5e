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
