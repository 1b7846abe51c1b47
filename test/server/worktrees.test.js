import { execFileSync } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import t from 'tap'
import { fateOf } from '#lib/display/worktrees.js'
import { commandFor } from '../cli/support.js'
import { connect, connectThroughProxy } from '../client/support.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { bareEnv, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const test = (name, run) => t.test(name, needs('git'), run)
const server = await startServer(t)
const env = bareEnv()
const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    env,
    encoding: 'utf8',
  }).trim()

function repository() {
  const cwd = join(tempFolder(), 'my 项目')
  mkdirSync(join(cwd, 'sub'), { recursive: true })
  writeFileSync(join(cwd, 'sub/file'), 'one\n')
  writeFileSync(join(cwd, '.gitignore'), '.env\nnode_modules\nbuild/\n')
  git(cwd, 'init', '-q', '-b', 'main')
  git(cwd, 'add', '.')
  git(cwd, 'commit', '-qm', 'First')
  return cwd
}
const remove = ({ id }) => server.call('DELETE', `/v1/sessions/${id}`)
const commit = (cwd) => git(cwd, 'commit', '-q', '--allow-empty', '-m', 'Work')

test('a session gets a worktree and a branch of its own, and the trust of its repository', async (t) => {
  const origin = join(repository(), 'sub')
  const { session, agent } = await server.working({ cwd: origin, worktree: true, trust: true })
  t.match(session, { repository: origin, branch: /^holdfast\//, cwd: /my 项目-\w+\/sub$/ })
  t.equal(git(session.cwd, 'branch', '--show-current'), session.branch)
  t.equal(readFileSync(join(session.cwd, 'file'), 'utf8'), 'one\n')
  t.match(agent.start, { cwd: session.cwd, trusted: true })
  t.same([git(origin, 'branch', '--show-current'), git(origin, 'status', '--short')], ['main', ''])
  t.match(await server.call('GET', `/v1/sessions?${new URLSearchParams({ folder: origin })}`), {
    sessions: [{ id: session.id }],
  })
  t.equal((await server.call('GET', '/v1/recent-folders')).folders[0].path, origin)
})

const write = (cwd, path) => {
  mkdirSync(dirname(join(cwd, path)), { recursive: true })
  writeFileSync(join(cwd, path), 'two\n')
}
const inWorktree = (cwd, fields) => server.createSession({ cwd, worktree: true, ...fields })
const worktreeOf = ({ id }) => server.call('GET', `/v1/sessions/${id}/worktree`)
const kept = async ({ cwd }) => (await server.call('GET', '/v1/worktrees')).worktrees.find(({ path }) => path === cwd)
const discard = async ({ name }, fingerprint = '') =>
  (await server.request('DELETE', `/v1/worktrees/${encodeURIComponent(name)}?discard=${fingerprint}`)).body?.code
const leftIn = (origin) => /holdfast\/|worktrees/.test(git(origin, 'branch') + git(origin, 'worktree', 'list'))

/** How to make each, and the file that it is named by. */
const work = {
  'a changed file': [(cwd) => write(cwd, 'sub/file'), 'sub/file'],
  'a new file': [(cwd) => write(cwd, 'new'), 'new'],
  'an ignored file': [(cwd) => write(cwd, '.env'), '.env'],
  'a file in an ignored folder': [(cwd) => write(cwd, 'pkg/build/release.sh'), 'pkg/build/release.sh'],
  'a change that git is told to overlook': [
    (cwd) => git(cwd, 'update-index', '--assume-unchanged', 'sub/file') + write(cwd, 'sub/file'),
    'sub/file',
  ],
  'a commit': [commit],
  'a commit on no branch': [(cwd) => git(cwd, 'checkout', '-q', '--detach') + commit(cwd)],
}
for (const [what, [make, file]] of Object.entries(work)) {
  test(`a worktree that has ${what} outlives its session, until that is named and discarded`, async (t) => {
    const origin = repository()
    const session = await inWorktree(origin)
    make(session.cwd)
    const { uncommitted, unmerged, files, commits } = await worktreeOf(session)
    const named = [files, commits.map((line) => line.split(' ')[1])]
    t.same([uncommitted, unmerged, ...named], file ? [true, 0, [file], []] : [false, 1, [], ['Work']])
    await remove(session)
    const seen = await kept(session)
    write(session.cwd, 'later')
    t.same([await discard(seen), await discard(seen, seen.fingerprint)], ['worktree_has_work', 'worktree_has_work'])
    t.ok(existsSync(session.cwd) && git(origin, 'branch', '--list', session.branch))
    await discard(seen, (await kept(session)).fingerprint)
    t.same([existsSync(session.cwd), leftIn(origin)], [false, false])
  })
}

test('a worktree stays while any session works in it, at any depth or by a link', async (t) => {
  const origin = repository()
  const link = join(tempFolder(), 'link')
  for (const way of [(cwd) => join(cwd, 'sub'), (cwd) => symlinkSync(join(cwd, 'sub'), link) ?? link]) {
    const session = await inWorktree(origin)
    const guest = await server.createSession({ cwd: way(session.cwd) })
    await server.command(guest.id, { type: 'configure', id: 'a', archived: true })
    await remove(session)
    const worktree = await kept(session)
    t.same([worktree.sessions, await discard(worktree, worktree.fingerprint)], [[guest.id], 'worktree_in_use'])
    await remove(guest)
    t.ok(existsSync(join(guest.cwd, 'file')))
    await discard(worktree)
    t.notOk(leftIn(origin))
  }
})

test("the session's branch follows the agent's, and the agent's own branch is never removed", async (t) => {
  const origin = repository()
  const { session } = await server.working({ cwd: origin, worktree: true })
  const shows = (branch) => until(async () => (await server.session(session.id)).branch === branch, branch)
  git(session.cwd, 'checkout', '-q', '--detach')
  await shows(`(detached at ${git(origin, 'rev-parse', '--short', 'HEAD')})`)
  git(session.cwd, 'switch', '-qc', 'feature')
  commit(session.cwd)
  await shows('feature')
  t.match(await worktreeOf(session), { branch: 'feature', ownBranch: session.branch, unmerged: 0 })
  await remove(session)
  t.same([leftIn(origin), git(origin, 'log', '-1', '--format=%s', 'feature')], [false, 'Work'])
})

test('what is said of a worktree allows for a fork, a terminal and a lock', async (t) => {
  const origin = repository()
  const session = await inWorktree(origin)
  const other = await server.createSession({ cwd: session.cwd })
  const worktree = await worktreeOf(session)
  t.match(fateOf(worktree, [session]), 'is in use by another session, so it stays')
  t.match(fateOf(worktree, [session, other]), `so it goes too, with the branch ${session.branch}.`)
  t.match(fateOf(worktree, [{ ...session, openInTerminal: true }, other]), 'is in use in a terminal, so it stays')
  await remove(other)
  git(origin, 'worktree', 'lock', session.cwd)
  t.match(fateOf(await worktreeOf(session), [session]), 'is locked, so it stays')
  await remove(session)
  t.equal(await discard(await kept(session)), 'worktree_locked')
})

test('the command line names what stays and goes, and finds worktrees that have no record', async (t) => {
  const own = await startServer(t, { args: [] })
  const run = commandFor(own.data)
  const [origin, gone] = [repository(), repository()]
  const create = (cwd) => own.createSession({ agent: 'demo', cwd, worktree: true })
  const [spent, dirty, orphan] = [await create(origin), await create(origin), await create(gone)]
  write(spent.cwd, 'node_modules/a')
  write(dirty.cwd, 'pkg/build/release.sh')
  rmSync(gone, { recursive: true })
  const { stderr } = await run(['delete', spent.id, dirty.id, orphan.id])
  t.match(
    stderr,
    `Removed the worktree ${spent.cwd}, with the branch ${spent.branch} and the copied or generated node_modules/.`,
  )
  t.match(stderr, `Kept the worktree ${dirty.cwd}, on ${dirty.branch}: it has uncommitted changes.\n    pkg/build/rel`)

  const forgotten = join(dirname(dirty.cwd), 'old-0123abcd')
  git(origin, 'worktree', 'add', '-qb', 'holdfast/0123abcd', forgotten)
  write(forgotten, 'notes')
  t.match((await run(['worktrees'])).stdout, /old-0123abcd: uncommitted changes\n.*\n +notes/)
  t.match(await run(['worktrees', 'remove', 'old-0123abcd']), { code: 1, stderr: /notes[^]*--yes/ })
  t.ok(existsSync(forgotten))
  await run(['worktrees', 'remove', '--yes', 'old-0123abcd', dirty.cwd, basename(orphan.cwd)])
  t.same([readdirSync(dirname(forgotten)), leftIn(origin)], [[], false])
})

test('ids that begin alike get worktrees of their own, and a lost reply makes no second one', async (t) => {
  const origin = repository()
  const alike = await Promise.all(
    [1, 2].map((n) => inWorktree(origin, { id: `aaaaaaaa-0000-4000-8000-00000000000${n}` })),
  )
  t.not(alike[0].branch, alike[1].branch)
  const { proxy, client } = await connectThroughProxy(t, server)
  proxy.cutAfter(1)
  const { cwd } = await client.createSession({ agent: 'demo', cwd: origin, worktree: true })
  t.same([existsSync(cwd), git(origin, 'worktree', 'list').split('\n').length], [true, 4])
})

test('a worktree whose work is merged goes with its session, unless another session works in it', async (t) => {
  const origin = repository()
  const [merged, shared] = [
    await server.createSession({ cwd: origin, worktree: true }),
    await server.createSession({ cwd: origin, worktree: true }),
  ]
  commit(merged.cwd)
  mkdirSync(join(merged.cwd, 'node_modules/a'), { recursive: true })
  writeFileSync(join(merged.cwd, 'node_modules/a/index.js'), '')
  git(origin, 'merge', '-q', merged.branch)
  await server.createSession({ cwd: shared.cwd })
  await Promise.all([remove(merged), remove(shared)])
  t.same([existsSync(merged.cwd), git(origin, 'branch', '--list', merged.branch)], [false, ''])
  t.ok(existsSync(shared.cwd))
})

/** Its filter is configured only on the branches of worktrees. `ran` exists once that has run. */
function filtered(smudge) {
  const origin = repository()
  const ran = join(tempFolder(), 'ran')
  writeFileSync(join(origin, '.git/info/attributes'), 'file filter=loud\n.gitignore filter=quiet\n')
  // Git writes files that have no filter last, and in parallel.
  git(origin, 'config', 'filter.quiet.smudge', 'cat')
  const filter = { smudge: `touch ${ran}; ${smudge}`, clean: `touch ${ran}; tr A-Z a-z`, required: 'true' }
  for (const [key, value] of Object.entries(filter))
    git(origin, 'config', '-f', '.git/more', `filter.loud.${key}`, value)
  git(origin, 'config', 'includeIf.onbranch:holdfast/**.path', 'more')
  return { origin, ran }
}

for (const trust of [true, false]) {
  test(`${trust ? 'a trusted' : 'no other'} folder's filters run for its worktree`, async (t) => {
    const { origin, ran } = filtered('tr a-z A-Z')
    const session = await server.createSession({ cwd: origin, worktree: true, trust })
    const file = join(session.cwd, 'sub/file')
    t.equal(readFileSync(file, 'utf8'), trust ? 'ONE\n' : 'one\n')
    // Git now has to read it to know that it has not changed.
    utimesSync(file, 1, 1)
    t.match(await server.call('GET', `/v1/sessions/${session.id}/worktree`), { uncommitted: false })
    await remove(session)
    t.same([existsSync(session.cwd), existsSync(ran)], [false, trust])
  })
}

test('a checkout that fails says why, and leaves no worktree or branch', async (t) => {
  const { origin } = filtered('echo No such object >&2; exit 1')
  const request = { agent: 'demo', cwd: origin, worktree: true, trust: true }
  t.match((await server.request('POST', '/v1/sessions', request)).body, {
    code: 'git_failed',
    message: /No such object/,
  })
  t.notMatch(git(origin, 'branch') + git(origin, 'worktree', 'list'), /holdfast\/|worktrees/)
})

for (const signal of ['SIGTERM', 'SIGKILL']) {
  test(`a long checkout shows progress, and after ${signal} it is undone and made again`, async (t) => {
    const gate = join(tempFolder(), 'gate')
    writeFileSync(gate, '')
    t.teardown(() => rmSync(gate, { force: true }))
    const { origin, ran } = filtered(`while [ -e ${gate} ]; do sleep 0.05; done; cat`)
    let requests = 0
    // The reply to the first request takes too long.
    const impatient = (url, init) => fetch(url, requests++ > 0 ? init : { ...init, signal: AbortSignal.timeout(700) })
    const client = connect(t, server, { fetch: impatient })
    let progress
    const request = { agent: 'demo', cwd: origin, worktree: true, trust: true }
    const creating = client.createSession(request, { onProgress: (now) => (progress = now) })
    await until(() => existsSync(ran) && progress?.total, 'progress')
    t.same(progress, { running: true, done: 1, total: 2 })
    await server.stop(signal)
    t.equal(leftIn(origin), signal === 'SIGKILL')
    await server.start()
    await server.call('GET', '/v1/worktrees')
    rmSync(gate)
    const session = await creating
    t.equal(readFileSync(join(session.cwd, 'sub/file'), 'utf8'), 'one\n')
    await remove(session)
    t.notOk(leftIn(origin))
  })
}

test('a folder with no repository, or no commit, is refused by name', async (t) => {
  const cwd = tempFolder()
  const ask = async () => (await server.request('POST', '/v1/sessions', { agent: 'demo', cwd, worktree: true })).body
  const offered = async () => (await server.call('GET', `/v1/folders?path=${cwd}`)).git
  t.match([await ask(), await offered()], [{ code: 'not_a_repository' }, false])
  git(cwd, 'init', '-q')
  t.match([await ask(), await offered()], [{ code: 'no_commit' }, true])
})
