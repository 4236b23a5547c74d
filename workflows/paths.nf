// The user's files and folders, on this machine or at a URL.

def isRemote(name) {
    return name.toString().contains('://') && !name.toString().startsWith('file://')
}

// A file or folder that the user names. A relative name starts from `folder`.
def existing(name, folder) {
    def path = located(name, folder)
    if (!path.exists()) {
        error("Cannot find '${name}': ${path.toUriString()} does not exist.")
    }
    if (path.scheme == 'file') {
        stageable(path.toRealPath())
    }
    return path
}

def located(name, folder) {
    if (name.contains('://')) {
        return file(name, glob: false)
    }
    if (name.startsWith('/') || name.startsWith('~/')) {
        return stageable(file(name.startsWith('/') ? name : System.getenv('HOME') + name.substring(1), glob: false))
    }
    if (folder.scheme in ['http', 'https', 'ftp']) {
        def base = folder.toUriString().replaceFirst('/*$', '/')
        return file(new URI(base).resolve(new URI(null, null, './' + name, null)).toASCIIString(), glob: false)
    }
    return stageable(folder.scheme == 'file' ? folder.resolve(name) : folder.resolve(name).normalize())
}

// Nextflow writes these paths into shell scripts and container mounts, and does not escape every character.
def stageable(path) {
    def unsafe = path.toString().find(/[^\p{L}\p{M}\p{N} \/._+=@~()'-]/)
    if (unsafe) {
        error("Nextflow cannot stage ${path}, because its path holds the character ${unsafe} . Rename it, or use `bloodsig run`.")
    }
    return path
}

def folderAt(name) {
    if (isRemote(name)) {
        error("'${name}' must be a folder on this machine.")
    }
    def path = located(name.toString(), workflow.launchDir)
    if (!path.isDirectory() && !path.mkdirs()) {
        error("Cannot make the folder ${path}.")
    }
    return stageable(path.toRealPath())
}

// The files that an earlier run put in a results folder.
def publishedIn(outdir) {
    def ledger = outdir.resolve('.bloodsig/published.json')
    return ledger.exists() ? new groovy.json.JsonSlurper().parseText(ledger.text).keySet() : []
}

// An input that is not among the results that this run will replace.
def notAResult(path, outdir) {
    if (path.scheme == 'file' && publishedIn(outdir).any { name -> outdir.resolve(name) == path.toRealPath() }) {
        error("The study reads ${path}, which this run would replace. Give another --outdir.")
    }
    return path
}

// A bucket has no lock and no renaming, so results go only to a new folder there and replace nothing.
def unused(folder) {
    def taken = ['report.html', 'provenance.json', 'signature.json', 'signatures', 'tables', 'figures'].find { name ->
        folder.resolve(name).exists()
    }
    if (taken) {
        error("${folder.toUriString()} holds ${taken} already. Give another --outdir; with -resume, no work is repeated.")
    }
    return folder
}

// Copies the files that PUBLISH wrote, with report.html last.
def upload(published, remote) {
    unused(remote)
    def last = ['signature.json', 'provenance.json', 'report.html']
    publishedIn(published).toSorted { name -> last.indexOf(name) }.each { name -> published.resolve(name).copyTo(remote.resolve(name)) }
}
