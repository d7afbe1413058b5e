rule label_phones:
    """Label phones automatically, where the config says `corpus.labels: auto`."""
    input:
        plan.needs("label_phones"),
    output:
        plan.index("label_phones"),
    log:
        plan.log("label_phones"),
    resources:
        mem_mb=plan.memory_mb("label_phones"),
        runtime=plan.minutes("label_phones"),
    script:
        "../scripts/label_phones.py"
