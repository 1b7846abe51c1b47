// Gets the tools for a build, in a fresh clone and after a pull. It may import nothing from node_modules.
import { execSync } from 'node:child_process'
import { existsSync, realpathSync, statSync } from 'node:fs'
import { sep } from 'node:path'

const { npm_config_global: global, npm_config_install_links: copies, npm_config_cache: cache } = process.env
const inCache = cache && existsSync(cache) && process.cwd().startsWith(realpathSync(cache) + sep)

// For a git URL, npm would link the command to a clone in its cache, delete that clone, and report success.
if (inCache && global === 'true' && copies !== 'true') {
  console.error(
    'To install Holdfast from git, run `npm pack git+URL`, then `npm install -g` on the file that it makes.',
  )
  process.exit(1)
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

if (
  !existsSync('node_modules/typescript') ||
  changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')
) {
  // The flags of the npm that runs this script, such as --global, are inherited. Its output may be read by a program.
  const flags = '--include=dev --global=false --dry-run=false --ignore-scripts --no-audit --no-fund --loglevel=error'
  // `npm ci` would first empty node_modules, from which an agent may be running.
  const verb = existsSync('node_modules') ? 'install --no-save' : 'ci'
  execSync(`npm ${verb} ${flags}`, { stdio: ['ignore', process.stderr, process.stderr] })
}
