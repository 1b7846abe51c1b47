// Windows' own Node under Wine, in a Windows folder and a home that are made for the test.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { bareEnv } from '../support/server.js'

const NODE = process.env.WINDOWS_NODE

export function needsWine() {
  if (NODE && existsSync(NODE)) return needs('wine')
  const reason = 'WINDOWS_NODE does not name a node.exe. `.ci/run` shows how to get one'
  if (process.env.CI) throw new Error(reason)
  return { skip: reason }
}

/** Wine shows the whole file system as drive Z. */
export const windowsPath = (path) => `Z:${path.replaceAll('/', '\\')}`

export async function startWine(t) {
  const home = tempFolder()
  const env = {
    ...bareEnv(home),
    CLAUDE_CONFIG_DIR: windowsPath(home),
    LANG: 'C.UTF-8',
    TMPDIR: home,
    WINEPREFIX: join(home, 'windows'),
    WINEDEBUG: '-all',
    // Wine would offer to download .NET and a browser engine, and add to the desktop's menus.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
    NODE_OPTIONS: `--require ${JSON.stringify(windowsPath(join(import.meta.dirname, 'wine-preload.cjs')))}`,
  }
  let count = 0

  /** Its output goes to a file: under Wine, Node cannot write to a Unix pipe. */
  function start(args, more) {
    const file = join(home, `output-${count++}`)
    const output = openSync(file, 'a')
    const child = spawn('wine', args, { cwd: home, env: { ...env, ...more }, stdio: ['ignore', output, output] })
    closeSync(output)
    return { child, ended: once(child, 'exit').then(([code]) => ({ code, output: readFileSync(file, 'utf8') })) }
  }

  // This ends the programs of this Windows folder, and no others.
  t.teardown(() => void spawnSync('wineserver', ['--kill'], { env }))
  // Node 20 refuses the Windows 7 that Wine claims to be.
  await start(['winecfg', '-v', 'win10']).ended
  return { home, start, nodePath: windowsPath(NODE), node: (args, more) => start([NODE, ...args], more) }
}
