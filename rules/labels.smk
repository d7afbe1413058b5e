rule label_phones:
    """Audio -> labels/<key>/<speaker>/<utterance>.h5, where the config says `corpus.labels: auto`."""
    output:
        labels=plan.index("label_phones"),
    log:
        plan.log("label_phones"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/label_phones.py"
