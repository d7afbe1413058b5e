rule build_subsets:
    """Group a speaker's frames by phonetic class -> subsets/<front end>/<speaker>.h5."""
    input:
        labels=plan.same_speakers("label_phones"),
        features=plan.same_speakers("extract_features"),
    output:
        subsets=plan.index("build_subsets"),
    log:
        plan.log("build_subsets"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/build_subsets.py"


rule profile_classes:
    """Measure a speaker's classes: durations, variances and clusters -> profiles/<front end>/<speaker>.h5."""
    input:
        subsets=plan.same_speakers("build_subsets"),
    output:
        profiles=plan.index("profile_classes"),
    log:
        plan.log("profile_classes"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/profile_classes.py"
