// The small simulated study. A stub run does this for real, since the study decides what runs.
process SIMULATE {
    label 'head'

    input:
    val(code)

    output:
    path 'simulated/study.yaml', emit: study

    script:
    """
    bloodsig-step simulate simulated --small
    """

    stub:
    """
    bloodsig-step simulate simulated --small
    """
}
