// For a test file that is run with plain `node`. Node has read the built modules before any of them runs, so after a
// build the file starts again. Every test file imports this, most of them through `folders.js`.
import { spawnSync } from 'node:child_process'
import { statSync } from 'node:fs'
import { ensureBuilt, STATE } from '../../scripts/build/state.js'

const isTest = process.argv[1]?.endsWith('.test.js')

if (isTest && !globalThis.builtBeforeLoading) {
  ensureBuilt()
  if (statSync(STATE).mtimeMs > performance.timeOrigin) {
    const { status } = spawnSync(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
      stdio: 'inherit',
    })
    process.exit(status ?? 1)
  }
}

// Without its runner, tap reads no `.taprc`, and would give a whole file 30 seconds. This only ends a file that hangs.
if (isTest && !process.env.TAP_TIMEOUT) (await import('tap')).default.setTimeout(360_000)
