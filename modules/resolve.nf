// The study, validated, and the list of what it reads. A stub run does this for real.
process RESOLVE {
    label 'head'
    cache false

    input:
    path 'study.yaml'

    output:
    path 'resolved/study.json', emit: study
    path 'resolved/sources.json', emit: sources

    script:
    """
    bloodsig-step resolve study.yaml --out resolved
    """

    stub:
    """
    bloodsig-step resolve study.yaml --out resolved
    """
}
