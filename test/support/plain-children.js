// Preloaded into every test. tap would put its own loader into each process that a test starts, whatever environment that
// process is given. Servers, keepers and commands must run as they do for users.
import processOnSpawn from 'process-on-spawn'

processOnSpawn.removeAllListeners()
delete process.env.NODE_OPTIONS
