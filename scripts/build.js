// Builds in a temporary folder, then renames each file into `dist`. A server or a keeper that runs from there loads
// files as it needs them, and must never find one missing or half written.
import { execFileSync, execSync, spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative, sep } from 'node:path'

const root = join(import.meta.dirname, '..')
const dist = join(root, 'dist')

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))

/** Whether a program may be running from `dist`. Without `ps` there is no telling. */
function mayBeInUse() {
  const { status, stdout } = spawnSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8', maxBuffer: Infinity })
  return status !== 0 || stdout.includes(dist + sep) || / (scripts\/start\.js|dist\/src\/cli\/)/.test(stdout)
}

const out = mkdtempSync(join(tmpdir(), 'holdfast-build-'))
try {
  const options = { cwd: root, stdio: 'inherit', env: { ...process.env, BUILD_DIR: out } }
  execSync(`tsc --outDir "${out}"`, options)
  execFileSync(process.execPath, ['scripts/bundle-cli.js'], options)
  execSync('vite build', options)
  execFileSync(process.execPath, ['scripts/bundle-server.js'], options)

  const built = new Set(filesIn(out))
  for (const name of built) {
    const file = join(dist, name)
    mkdirSync(dirname(file), { recursive: true })
    copyFileSync(join(out, name), `${file}.${process.pid}`)
    renameSync(`${file}.${process.pid}`, file)
  }
  if (!mayBeInUse()) for (const name of filesIn(dist)) if (!built.has(name)) rmSync(join(dist, name))
} catch (error) {
  // A tool that has failed has said why.
  if (!error.status) throw error
  process.exitCode = error.status
} finally {
  rmSync(out, { recursive: true, force: true })
}
