// What is settled before the first task starts.

include { existing ; folderAt } from './paths'

def parameters() {
    return new groovy.json.JsonSlurper().parseText(moduleDir.resolveSibling('nextflow_schema.json').text).get('properties')
}

def usage() {
    def options = parameters().collect { name, about -> "  --${name.padRight(11)}${about.description}" }
    return """\
        |${workflow.manifest.description}
        |
        |  nextflow run . -profile docker --study STUDY.yaml --outdir DIR [-resume]
        |
        |${options.join('\n')}
        |
        |Profiles: docker, podman, apptainer, singularity, conda; slurm, awsbatch, google-batch; test.
        |With none, the processes run on this machine and use the bloodsig on PATH.""".stripMargin()
}

def checkParameters(given) {
    def known = parameters()
    given.each { name, value ->
        if (!known.containsKey(name)) {
            error("Unknown parameter --${name}. Known: --${known.keySet().join(', --')}.")
        }
        if (known[name].type != 'boolean' && value.toString() in ['true', '']) {
            error("--${name} needs a value.")
        }
        if (known[name].type == 'integer' && value != null && !(value.toString() ==~ /[1-9][0-9]{0,8}/)) {
            error("--${name} must be a whole number from 1, not '${value}'.")
        }
    }
}

// The optional strict parser of 25.04 reads the config before the command line, so --queue and others are lost.
def checkParser(parser, version) {
    if (parser == 'v2' && version.startsWith('25.0')) {
        error("With NXF_SYNTAX_PARSER=v2, Nextflow ${version} ignores --queue, --container and --outdir in the config. Unset it, or use Nextflow 25.10 or later.")
    }
}

// Downloads and checksums run on this machine, even when the other tasks run in a cloud.
def claimWorkDir(folder) {
    if (folder.scheme != 'file') {
        error("The work folder must be on this machine. Give ${folder.toUriString()} as -bucket-dir instead.")
    }
    // With this mark it is no part of an input folder that it lies in.
    folder.resolve('.bloodsig').mkdirs()
}

// The study to run, or false for the simulated one.
def studyFile(name, simulate) {
    if (name != null) {
        return existing(name.toString(), workflow.launchDir)
    }
    if (simulate) {
        return false
    }
    log.info('No --study was given, so this runs assets/studies/addneuromed.yaml, the open Alzheimer\'s study.')
    return existing('assets/studies/addneuromed.yaml', workflow.projectDir)
}

def downloadCache(name) {
    return folderAt(name ?: System.getenv('BLOODSIG_CACHE') ?: workflow.workDir.resolve('downloads').toUriString())
}

// The lock that `bloodsig run` takes too. It lasts until it is released, or Nextflow ends.
def lock(outdir) {
    def state = outdir.resolve('.bloodsig')
    state.mkdirs()
    def held = new java.io.RandomAccessFile(state.resolve('lock').toFile(), 'rw').getChannel().tryLock()
    if (held == null) {
        error("Another run is using ${outdir}. Wait, or give another --outdir.")
    }
    return held
}

// No image is published, so an engine must not go looking for ours. An image that the user names is theirs to pull.
def checkImage(image) {
    def engine = workflow.containerEngine
    def make = "make -C '${workflow.projectDir}'"
    if (engine in ['apptainer', 'singularity'] && !image.toString().contains(':') && !file(image.toString(), glob: false).exists()) {
        error("The image ${image} does not exist. Build it with:\n\n    ${make} image ENGINE=${engine} SIF='${file(image.toString(), glob: false)}'\n")
    }
    if (engine in ['docker', 'podman'] && image == 'bloodsig:local') {
        def listing = [engine, 'images', '--quiet', image].execute()
        def found = listing.text.trim()
        if (listing.waitFor() != 0) {
            error("Cannot use ${engine}: ${listing.err.text.trim()}")
        }
        if (!found) {
            error("The image ${image} does not exist. Build it with:\n\n    ${make} image ENGINE=${engine}\n")
        }
    }
}
