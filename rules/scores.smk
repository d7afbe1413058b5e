rule fit_cohorts:
    """Measure each model's scores on other speakers' training audio, for Z- and S-norm."""
    input:
        plan.needs("fit_cohorts"),
    output:
        plan.index("fit_cohorts"),
    log:
        plan.log("fit_cohorts"),
    resources:
        mem_mb=plan.memory_mb("fit_cohorts"),
        runtime=plan.minutes("fit_cohorts"),
    script:
        "../scripts/fit_cohorts.py"


rule score_trials:
    """Decide every trial at every segment length."""
    input:
        plan.needs("score_trials"),
    output:
        plan.index("score_trials"),
    log:
        plan.log("score_trials"),
    resources:
        mem_mb=plan.memory_mb("score_trials"),
        runtime=plan.minutes("score_trials"),
    script:
        "../scripts/score_trials.py"
