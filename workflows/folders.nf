// The steps' output folders, which are named after their step and their cohort or shard.

// One map from name to folder, once all have arrived. Picking from it by name fixes their order.
def byName(folders) {
    return folders.toList().map { all -> all.collectEntries { folder -> [folder.name, folder] } }
}

// Nextflow's task hash ignores the order of staged files, so a step that depends on it also takes this.
def namesOf(folders) {
    return folders.collect { folder -> folder.name }
}

def shardsOf(plan) {
    return (0..<plan.resolve('shards.txt').text.trim().toInteger()).toList()
}

def shardFolders(plan, done) {
    return shardsOf(plan).collect { shard -> done['shard.' + shard] }
}
