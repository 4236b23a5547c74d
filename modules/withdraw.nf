// Sets aside an earlier run's results, once the input is known to be good.
process WITHDRAW {
    label 'head'
    cache false

    input:
    val ready
    path 'outdir'

    output:
    val true, emit: done

    script:
    """
    bloodsig-step withdraw outdir
    """

    stub:
    """
    true
    """
}
