// Preloaded into every test.
import processOnSpawn from 'process-on-spawn'
import { ensureBuilt } from '../../scripts/build/state.js'

// tap would put its own loader into each process that a test starts, whatever environment that process is given.
// Servers, keepers and commands must run as they do for users.
processOnSpawn.removeAllListeners()
delete process.env.NODE_OPTIONS

ensureBuilt()
globalThis.builtBeforeLoading = true
