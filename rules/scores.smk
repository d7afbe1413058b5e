rule fit_cohorts:
    """Score the background speakers' audio against each model, for Z- and S-norm -> cohorts/<system>.h5."""
    input:
        features=plan.indexes("extract_features"),
        subsets=plan.indexes("build_subsets"),
        backgrounds=plan.indexes("train_backgrounds"),
        models=plan.indexes("train_models"),
    output:
        cohorts=plan.index("fit_cohorts"),
    log:
        plan.log("fit_cohorts"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/fit_cohorts.py"


rule score_trials:
    """Decide every trial at every segment length -> scores/<system>/block-<number>.h5."""
    input:
        features=plan.indexes("extract_features"),
        subsets=plan.indexes("build_subsets"),
        backgrounds=plan.indexes("train_backgrounds"),
        models=plan.indexes("train_models"),
        cohorts=plan.indexes("fit_cohorts"),
    output:
        scores=plan.index("score_trials"),
    log:
        plan.log("score_trials"),
    resources:
        mem_mb=plan.memory_mb,
        runtime=plan.minutes,
    script:
        "../scripts/score_trials.py"
