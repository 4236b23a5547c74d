include { byName } from './folders'
include { existing } from './launch'
include { CHECKSUM } from '../modules/checksum'
include { FETCH } from '../modules/fetch'
include { FINGERPRINT } from '../modules/fingerprint'
include { PREPARE } from '../modules/prepare'
include { RESOLVE } from '../modules/resolve'
include { SIMULATE } from '../modules/simulate'

// From a study file to prepared cohorts. `bloodsig step resolve` says what there is to stage and run.
workflow COHORTS {
    take:
    study_file // or false, for the simulated study
    cache

    main:
    FINGERPRINT()
    code = FINGERPRINT.out.flatMap { json -> [parse(json)] }
    source = study_file ? channel.of(study_file) : SIMULATE(code.map { c -> c.simulate })
    RESOLVE(code.map { c -> c.resolve }.combine(source))
    outline = code.combine(source).combine(RESOLVE.out).map { c, study, resolved ->
        try {
            readOutline(c, study, resolved)
        }
        catch (java.lang.reflect.InvocationTargetException wrapped) {
            // Nextflow would show the wrapper of an error that a function raised, and not its message.
            error(org.codehaus.groovy.runtime.StackTraceUtils.extractRootCause(wrapped).message)
        }
    }

    FETCH(outline.flatMap { s -> s.downloads.collect { number -> tuple(s.study, number, cache) } })
    fetched = FETCH.out.toList().map { all -> all.collectEntries { pair -> [pair[0], cache.resolve(pair[1].trim())] } }
    located = outline.combine(fetched).map { s, downloads ->
        s + [files: s.files.withIndex().collect { path, number -> downloads.getOrDefault(number, path) }]
    }

    CHECKSUM(located.map { s -> tuple(s.study, s.files) })
    recorded = located.combine(CHECKSUM.out).map { s, checksums -> s + [checksums: checksums] }
    PREPARE(
        recorded.flatMap { s ->
            def checksums = parse(s.checksums.text)
            s.cohorts.collect { cohort ->
                def own = cohort.sources.collect { number -> checksums[s.sources[number].name] }
                tuple(s.code.prepare, cohort.id, s.resolved.resolve(cohort.job), filesOf(s, cohort), own)
            }
        }
    )

    emit:
    // one map: the outline, with paths in place of its names and numbers, and each step's hash under `code`
    study = recorded.combine(byName(PREPARE.out)).map { s, prepared -> withFolders(s, prepared) }
    prepared = PREPARE.out.folder
}

def parse(json) {
    return new groovy.json.JsonSlurperClassic().parseText(json)
}

def checkVersion(code) {
    if (code.version != workflow.manifest.version) {
        error("This pipeline is version ${workflow.manifest.version}, but the bloodsig that it found is ${code.version}. Install it again, or rebuild the image.")
    }
}

def readOutline(code, study_file, resolved) {
    checkVersion(code)
    def outline = parse(resolved.resolve('outline.json').text)
    return outline + [
        code: code,
        resolved: resolved,
        study: resolved.resolve(outline.study),
        files: outline.sources.collect { source -> source.download ? null : existing(source.name, study_file.parent) },
        downloads: (0..<outline.sources.size()).findAll { number -> outline.sources[number].download },
    ]
}

def filesOf(s, part) {
    return part.sources.collect { number -> s.files[number] }
}

def withFolders(s, prepared) {
    def cohorts = s.cohorts.collectEntries { cohort -> [cohort.id, prepared['prepare.' + cohort.id]] }
    def discovery = s.discovery
        ? [settings: s.resolved.resolve(s.discovery.settings), cohort: cohorts[s.discovery.cohort]]
        : null
    def benchmark = s.benchmark
        ? [
            settings: s.resolved.resolve(s.benchmark.settings),
            cohorts: s.benchmark.cohorts.collect { id -> cohorts[id] },
            inputs: filesOf(s, s.benchmark),
        ]
        : null
    def report = [results: s.report.results, inputs: filesOf(s, s.report)]
    return s + [cohorts: cohorts, discovery: discovery, benchmark: benchmark, report: report]
}
