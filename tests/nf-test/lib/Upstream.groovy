import groovy.json.JsonOutput
import groovy.json.JsonSlurper

/** One run of the small simulated study, made on first use. Its folders are the modules' inputs. */
class Upstream {
    // nf-test compiles this class anew for each test file, so a static field would not last.
    private static final String LAUNCHED = 'bloodsig.upstream'

    /** A task as its process takes it, as Nextflow code. `change` can edit its file. A sharded one is shard 1. */
    static String task(String step, String cohort = null, Closure change = { task -> }) {
        def id = id(step, cohort)
        def file = changed("outline/${id}.json", change)
        def task = read(file)
        def earlier = task.needs.values().collect { ids ->
            paths(ids.collectMany { one -> one.endsWith('evaluate') ? ["${one}.0", "${one}.1"] : [one] })
        }
        return "[${["[id: '${id}', shard: 1]", "file('${file}')", inputs(task.inputs.keySet() as List), *earlier].join(', ')}]"
    }

    static String task(String step, Closure change) {
        return task(step, null, change)
    }

    static String id(String step, String cohort) {
        return cohort ? read(find('outline/outline.json'))*.id.find { id -> id ==~ /${step}\.${cohort}_\p{XDigit}+/ } : step
    }

    /** A task's output, or a file within it, as Nextflow code. */
    static String path(String name) {
        return "file('${find(name)}')"
    }

    static String paths(List names) {
        return "[${names.collect { name -> path(name) }.join(', ')}]"
    }

    /** The names of the files that the study reads. */
    static List sources() {
        return read(find('resolved/sources.json'))*.name
    }

    static String inputs(List names) {
        return paths(names.collect { name -> "simulated/${name}" })
    }

    /** An edited copy of a JSON file. */
    static File changed(String name, Closure change) {
        def json = read(find(name))
        change(json)
        def copy = File.createTempFile('changed', '.json', launch())
        copy.text = JsonOutput.toJson(json)
        return copy
    }

    /** Copies a prepared cohort under another name, and returns the copy's id. */
    static String twin(String cohort) {
        def id = id('prepare', cohort)
        def copy = new File(launch(), 'work/00/twin/prepare.twin')
        copy.mkdirs()
        find(id).listFiles().findAll { file -> file.isFile() }.each { file -> new File(copy, file.name).bytes = file.bytes }
        new File(copy, 'cohort.json').bytes = changed("${id}/cohort.json") { info -> info.spec.name = 'twin' }.bytes
        return copy.name
    }

    /** The planted features, and their true coefficients. */
    static Map planted() {
        return Tables.read(find('simulated/truth/genes.tsv').path).collectEntries { gene -> [gene.feature, gene.coefficient] }
    }

    static File results() {
        return new File(launch(), 'results')
    }

    static File find(String name) {
        def tasks = new File(launch(), 'work').listFiles().collectMany { group -> group.listFiles() as List }
        // A task's input can be a link of this name, or a folder of numbered links.
        return tasks.collect { task -> new File(task, name).canonicalFile }.find { found ->
            found.exists() && found.path.endsWith("/${name}") && !new File(found, '1').exists()
        }
    }

    private static Object read(File json) {
        return new JsonSlurper().parse(json)
    }

    private static synchronized File launch() {
        def folder = new File('.nf-test/upstream').absoluteFile
        if (!System.getProperty(LAUNCHED)) {
            folder.deleteDir()
            folder.mkdirs()
            def command = ['nextflow', 'run', new File('').absolutePath, '-profile', 'test', '--shards', '2']
            def run = new ProcessBuilder(command).directory(folder).redirectErrorStream(true).start()
            def output = run.text
            assert run.waitFor() == 0: output
            System.setProperty(LAUNCHED, 'yes')
        }
        return folder
    }
}
