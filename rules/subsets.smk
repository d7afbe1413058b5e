rule build_subsets:
    """Group each speaker's frames by phonetic class."""
    input:
        plan.needs("build_subsets"),
    output:
        plan.index("build_subsets"),
    log:
        plan.log("build_subsets"),
    resources:
        mem_mb=plan.memory_mb("build_subsets"),
        runtime=plan.minutes("build_subsets"),
    script:
        "../scripts/build_subsets.py"


rule profile_classes:
    """Measure each speaker's classes: durations, variances and clusters."""
    input:
        plan.needs("profile_classes"),
    output:
        plan.index("profile_classes"),
    log:
        plan.log("profile_classes"),
    resources:
        mem_mb=plan.memory_mb("profile_classes"),
        runtime=plan.minutes("profile_classes"),
    script:
        "../scripts/profile_classes.py"
