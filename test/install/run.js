// `npm run test:install`. It is not part of `npm test`, because it needs the npm registry.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import t from 'tap'
import { needsBrowser, shareBrowser } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { findProgram, needs } from '../support/programs.js'
import { repository } from '../support/repository.js'
import { until } from '../support/wait.js'
import { doesItsJob } from './job.js'
import { env, run } from './npm.js'
import { upgrades } from './upgrade.js'

const TIMEOUT_MS = 15 * 60_000
const ready = () => ({ ...needs('git'), ...needsBrowser, timeout: TIMEOUT_MS })
const STALE = 'dist/plugins/stale.js'
t.setTimeout(TIMEOUT_MS)
t.jobs = 2
shareBrowser(t)

/** A repository of the files as they are now, committed or not. */
function source() {
  const { root, commit } = repository()
  const filter = (path) => !['.git', '.tap', '.dev-data', 'dist', 'node_modules'].includes(basename(path))
  cpSync(join(import.meta.dirname, '../..'), root, { recursive: true, filter })
  commit()
  return root
}

async function install(cwd, ...args) {
  const prefix = tempFolder()
  await run('npm', ['install', '-g', '--prefix', prefix, ...args], { env, cwd })
  return { command: join(prefix, 'bin/holdfast'), folder: join(prefix, 'lib/node_modules/holdfast') }
}

function onlyNode() {
  const folder = tempFolder()
  symlinkSync(process.execPath, join(folder, 'node'))
  for (const name of ['npm', 'sh']) symlinkSync(findProgram(name), join(folder, name))
  return folder
}

t.test('a fresh clone', ready(), async (t) => {
  const clone = tempFolder()
  await run('git', ['clone', source(), clone], { env })

  await t.test('serves the app after `npm start`, with only Node', ready(), async (t) => {
    const options = { cwd: clone, env: { ...env, PATH: onlyNode(), HOLDFAST_PORT: '0' }, detached: true }
    const npm = spawn('npm', ['start'], options)
    const closed = once(npm, 'close')
    t.teardown(() => npm.exitCode ?? (process.kill(-Number(npm.pid)), closed))
    let said = ''
    for (const stream of [npm.stdout, npm.stderr]) stream.on('data', (chunk) => (said += chunk))
    await until(() => /serving http.*\n/.test(said) || npm.exitCode !== null, 'the server', TIMEOUT_MS)
    const [url] = /(?<=serving )\S+/.exec(said) ?? []
    if (!url) throw new Error(said)
    t.match(await (await fetch(url)).text(), /<title>Holdfast/)
  })

  await t.test('installs a copy that does the job, with nothing of an older build', ready(), async (t) => {
    mkdirSync(join(clone, 'dist/plugins'), { recursive: true })
    writeFileSync(join(clone, STALE), '')
    const { command, folder } = await install(clone, '--install-links', '.')
    await rm(clone, { recursive: true })
    t.notOk(existsSync(join(folder, STALE)))
    await doesItsJob(t, command)
  })
})

t.test('a git URL', ready(), async (t) => {
  const [url, cwd] = [`git+${pathToFileURL(source()).href}`, tempFolder()]

  await t.test('packs into a tarball whose command does the job', ready(), async (t) => {
    const tarball = await run('npm', ['pack', '--silent', url], { env, cwd })
    await doesItsJob(t, (await install(cwd, `./${tarball}`)).command)
  })

  await t.test('is not installed as a link to a clone that npm deletes', ready(), async (t) => {
    await t.rejects(install(cwd, url), { stderr: /run `npm pack git\+URL`/ })
  })
})

t.test('an upgrade from the last release', ready(), upgrades)
