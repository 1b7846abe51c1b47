import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { bareEnv, startServer } from '../support/server.js'

const GIT = needs('git')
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
  writeFileSync(join(cwd, '.gitignore'), '.env\nnode_modules\n')
  git(cwd, 'init', '-q', '-b', 'main')
  git(cwd, 'add', '.')
  git(cwd, 'commit', '-qm', 'First')
  return cwd
}
const remove = ({ id }) => server.call('DELETE', `/v1/sessions/${id}`)
const commit = (cwd) => git(cwd, 'commit', '-q', '--allow-empty', '-m', 'Work')

t.test('a session gets a worktree and a branch of its own, and the trust of its repository', GIT, async (t) => {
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

const work = {
  'a changed file': (cwd) => writeFileSync(join(cwd, 'sub/file'), 'two\n'),
  'a new file': (cwd) => writeFileSync(join(cwd, 'new'), ''),
  'an ignored file': (cwd) => writeFileSync(join(cwd, '.env'), 'KEY=1'),
  'a commit': commit,
  'a commit on no branch': (cwd) => git(cwd, 'checkout', '-q', '--detach') + commit(cwd),
}
for (const [what, make] of Object.entries(work)) {
  t.test(`deleting the session keeps a worktree that has ${what}`, GIT, async (t) => {
    const origin = repository()
    const session = await server.createSession({ cwd: origin, worktree: true })
    make(session.cwd)
    const { uncommitted, unmerged } = await server.call('GET', `/v1/sessions/${session.id}/worktree`)
    t.same([uncommitted, unmerged], what.includes('commit') ? [false, 1] : [true, 0])
    await remove(session)
    t.ok(existsSync(session.cwd) && git(origin, 'branch', '--list', session.branch))
  })
}

t.test('a worktree whose work is merged goes with its session, unless another session works in it', GIT, async (t) => {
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
  writeFileSync(join(origin, '.git/info/attributes'), 'file filter=loud\n')
  const filter = { smudge: `touch ${ran}; ${smudge}`, clean: `touch ${ran}; tr A-Z a-z`, required: 'true' }
  for (const [key, value] of Object.entries(filter))
    git(origin, 'config', '-f', '.git/more', `filter.loud.${key}`, value)
  git(origin, 'config', 'includeIf.onbranch:holdfast/**.path', 'more')
  return { origin, ran }
}

for (const trust of [true, false]) {
  t.test(`${trust ? 'a trusted' : 'no other'} folder's filters run for its worktree`, GIT, async (t) => {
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

t.test('a checkout that fails says why, and leaves no worktree or branch', GIT, async (t) => {
  const { origin } = filtered('echo No such object >&2; exit 1')
  const request = { agent: 'demo', cwd: origin, worktree: true, trust: true }
  t.match((await server.request('POST', '/v1/sessions', request)).body, {
    code: 'git_failed',
    message: /No such object/,
  })
  t.notMatch(git(origin, 'branch') + git(origin, 'worktree', 'list'), /holdfast\/|worktrees/)
})

t.test('a folder with no repository, or no commit, is refused by name', GIT, async (t) => {
  const cwd = tempFolder()
  const ask = async () => (await server.request('POST', '/v1/sessions', { agent: 'demo', cwd, worktree: true })).body
  const offered = async () => (await server.call('GET', `/v1/folders?path=${cwd}`)).git
  t.match([await ask(), await offered()], [{ code: 'not_a_repository' }, false])
  git(cwd, 'init', '-q')
  t.match([await ask(), await offered()], [{ code: 'no_commit' }, true])
})
