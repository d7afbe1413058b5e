rule extract_features:
    """Audio -> features/<front end>/<speaker>/<utterance>.h5, and the same under degraded/."""
    output:
        features=plan.index("extract_features"),
    log:
        plan.log("extract_features"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/extract_features.py"
