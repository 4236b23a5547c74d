// The study's outline, and each step's settings. A stub run does this for real.
process RESOLVE {
    label 'head'

    input:
    tuple val(code), path('study.yaml')

    output:
    path 'resolved', emit: folder

    script:
    """
    bloodsig-step resolve study.yaml --out resolved
    """

    stub:
    """
    bloodsig-step resolve study.yaml --out resolved
    """
}
