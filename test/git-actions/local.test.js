import fs from 'node:fs'
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import t from 'tap'
import { draftMessage } from '#lib/draft-message.js'
import { nextStep } from '#lib/next-step.js'
import { runAction } from '#lib/node/git-actions/index.js'
import { needs } from '../support/programs.js'
import { project, refusal } from './support.js'

const test = (name, run) => t.test(name, needs('git'), run)
const message = 'Work'

test('a commit takes the chosen files, keeps what was staged, and leaves secrets out', async (t) => {
  const { task, hook, leftovers } = project()
  t.match(await task.state(), { branch: 'task', base: 'main', uncommitted: 0, ahead: 0, merged: undefined })
  task.write({ a: 'staged\n', '.env': 'KEY' })
  task.git('add', 'a', '.env')
  task.write({ a: 'later\n', b: null, '*': '', '--all': '', 'new/é $(x)': '' })
  t.same((await task.state()).files.map(({ path, status }) => `${status} ${path}`).sort(), [
    'added *',
    'added --all',
    'added new/é $(x)',
    'deleted b',
    'modified a',
  ])

  const text = '--amend $(touch x)\n\n# Kept'
  await task.act('commit', { message: text, files: ['*', '--all', 'b'] })
  t.equal(task.git('show', '--format=%an%n%B', '--name-only'), `Ada\n${text}\n\n\n*\n--all\nb`)
  t.equal(task.status(), 'A  .env\nMM a\n?? new/')
  t.equal(task.git('show', ':a'), 'staged')
  t.match(await refusal(task.act('commit', { message, files: ['.env'] })), { code: 'secret_files' })
  t.match(await refusal(task.act('commit', { message, files: ['../app/a'] })), { code: 'files_changed' })

  const before = task.head()
  hook('pre-commit', 'git add -A')
  t.match(await refusal(task.act('commit', { message })), { code: 'secret_files', files: ['.env'] })
  t.equal(task.head(), before, 'nor can a hook add one')
  hook('pre-commit', '')
  await task.act('commit', { message })
  t.equal(task.status(), 'A  .env')
  t.match(await refusal(task.act('commit', { message })), { code: 'nothing_to_commit' })
  task.git('commit', '-m', 'By the agent')
  t.match(await refusal(task.act('merge')), { code: 'secret_files', files: ['.env'] })
  t.same(leftovers(), [])
})

test('hooks and the programs that a repository names run only in a trusted folder', async (t) => {
  const { task, hook, root, script } = project()
  hook('pre-commit', `git diff --cached --name-only -- '*.js' | sed 's/^/Bad style: /'; exit 1`)
  task.write({ 'x.js': '' })
  t.match(await refusal(task.act('commit', { message })), { code: 'hook_failed', output: 'Bad style: x.js' })
  t.equal(task.status(), '?? x.js')
  await task.act('commit', { message }, { trusted: false })
  t.equal(task.status(), '')

  task.write({ y: '' })
  task.git('config', 'commit.gpgSign', 'true')
  task.git('config', 'gpg.program', script(join(root, 'sign'), `touch ${root}/ran`))
  t.match(await refusal(task.act('commit', { message }, { trusted: false })), { code: 'folder_not_trusted' })
  t.notOk(fs.existsSync(join(root, 'ran')))
})

t.test(
  'commits and merges are signed, and a locked key asks for nothing',
  needs('ssh-keygen', 'openssh-client'),
  async (t) => {
    const { task, user, root, env } = project()
    user.commit({ c: '' })
    const useKey = (name, passphrase) => {
      execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', passphrase, '-f', join(root, name)], { env })
      task.git('config', '--global', 'user.signingKey', join(root, name))
    }
    task.git('config', '--global', 'gpg.format', 'ssh')
    task.git('config', '--global', 'commit.gpgSign', 'true')
    task.write({ a: 'new\n' })
    useKey('locked', 'passphrase')
    t.match(await refusal(task.act('commit', { message })), { code: 'signing_failed' })
    useKey('open', '')
    for (const action of ['commit', 'merge']) {
      const { commit } = await task.act(action, { message }, { trusted: false })
      t.match(task.git('cat-file', 'commit', commit), 'BEGIN SSH SIGNATURE')
    }
  },
)

test('no identity, no remote, a detached head and a bad name are refused', async (t) => {
  const { task, user, home } = project()
  t.match(await refusal(task.act('push')), { code: 'no_remote' })
  t.match(await refusal(task.act('pull_request')), { code: 'no_remote' })
  t.match(await refusal(user.act('merge')), { code: 'on_base' })
  t.match(await refusal(task.act('update', {}, { base: 'gone' })), { code: 'base_not_found' })
  for (const base of ['--upload-pack=x', 'main:other', '*', 'main~1', '@{-1}']) {
    t.match(await refusal(task.act('update', {}, { base })), { code: 'invalid_branch' })
  }
  task.write({ a: 'new\n' })
  t.match(await refusal(task.act('commit')), { code: 'invalid_message' })
  home.write({ '.gitconfig': '[user]\nuseConfigOnly = true\n' })
  t.match(await refusal(task.act('commit', { message })), { code: 'no_identity', output: /who you are/ })
  task.git('switch', '--detach')
  t.match(await task.state(), { detached: true, remote: undefined })
  t.equal(await task.next(), 'detached')
  t.match(await refusal(task.act('commit', { message })), { code: 'detached_head' })
})

test('the first commit of a repository can be made', async (t) => {
  const { user } = project()
  user.git('update-ref', '-d', 'HEAD')
  t.match(await user.state(), { uncommitted: 2, head: undefined })
  await user.act('commit', { message, files: ['a'] })
  t.equal(user.status(), 'A  b')
})

test("a local merge leaves the user's uncommitted and ignored files alone, or is refused", async (t) => {
  const { task, user, leftovers } = project({ files: { a: 'a\n', b: 'b\n', '.gitignore': 'local\nout/\ndir\n' } })
  task.commit({ a: 'task\n', local: 'task', 'out/x': 'task', 'dir/x': 'task' })
  user.commit({ c: '' })
  const inTheWay = { a: 'mine\n', local: 'mine', 'out/x': 'mine', dir: 'mine' }
  user.write({ ...inTheWay, b: 'staged\n', 'out/other': 'mine' })
  user.git('add', 'b')
  const before = user.head()
  t.equal(await task.next(), 'merge')
  const { code, files } = await refusal(task.act('merge'))
  t.same([code, files.sort()], ['uncommitted_changes', Object.keys(inTheWay).sort()])
  t.equal(user.head(), before)
  for (const [name, content] of Object.entries(inTheWay)) t.equal(user.read(name), content)

  user.write({ a: 'a\n', local: null, 'out/x': null, dir: null, '.git/index.lock': '' })
  t.match(await refusal(task.act('merge')), { code: 'git_busy' })
  t.ok(leftovers().includes('index.lock'), "someone else's lock stays")
  user.write({ '.git/index.lock': null })
  const { commit } = await task.act('merge')
  t.same([user.head(), user.read('a'), user.read('out/other'), user.status()], [commit, 'task\n', 'mine', 'M  b'])
  t.same(await task.act('merge'), { commit })
  t.equal(await task.next(), 'archive')

  user.git('switch', '-c', 'other')
  task.commit({ d: '' })
  t.equal((await task.act('merge')).commit, user.git('rev-parse', 'main'), 'a base that is not checked out')
  t.equal(user.head(), commit)
  t.same(leftovers(), [])
})

test('a conflict changes nothing, and a commit concludes the merge that resolves it', async (t) => {
  const { task, user } = project()
  task.commit({ a: 'task\n' })
  user.commit({ a: 'main\n', b: 'main\n' })
  for (const action of ['merge', 'update']) {
    t.match(await refusal(task.act(action)), { code: 'conflict', files: ['a'], ref: 'refs/heads/main' })
  }
  t.same([user.status(), task.status()], ['', ''])
  t.throws(() => task.git('merge', 'refs/heads/main'))
  t.equal(await task.next(), 'resolve')
  t.match(await refusal(task.act('commit', { message })), { code: 'conflict', files: ['a'] })
  t.match(await refusal(task.act('merge')), { code: 'operation_in_progress' })
  task.write({ a: 'both\n' })
  await task.act('commit', { message, files: ['a'] })
  t.match(await task.state(), { uncommitted: 0, behind: 0, operation: undefined })
  await task.act('merge')
  t.same([user.read('a'), user.read('b')], ['both\n', 'main\n'])
})

test('a squash counts as merged after the base has moved on, until the branch does', async (t) => {
  const { task, user } = project({ files: { a: '1\n2\n3\n4\n5\n' } })
  task.commit({ a: '1\n2\n3\n4\nfive\n' })
  task.commit({ binary: '\0\u0001' })
  user.commit({ a: '0\n1\n2\nthree\n4\n5\n' })
  t.notOk((await task.state()).merged)
  user.git('merge', '--squash', 'task')
  user.git('commit', '-m', 'Squashed')
  user.commit({ a: 'rewritten\n' })
  t.match(await task.state(), { merged: true, ahead: 2, behind: 3 })
  for (const change of [{ binary: '\0\u0002' }, { a: '1\n2\n3\n4\n  five\n' }]) {
    task.commit(change)
    t.notOk((await task.state()).merged)
    task.git('reset', '--hard', 'HEAD^')
  }
})

test('writes in one repository take turns, and a retry takes no later work', async (t) => {
  const { task, user, hook, root } = project()
  hook('pre-commit', `mkdir ${root}/turn && sleep 0.1`)
  hook('post-commit', `rmdir ${root}/turn`)
  for (const each of [task, user]) each.write({ new: '' })
  const expected = { branch: 'task', head: task.head() }
  const commit = () => task.act('commit', { id: 'once', message })
  const [first, second] = await Promise.all([commit(), commit(), user.act('commit', { message })])
  task.write({ later: '' })
  t.same([second, await commit(), task.status()], [first, first, '?? later'])
  t.match(await refusal(runAction(task.folder, { id: 'late', action: 'merge' }, { expected })), {
    code: 'branch_changed',
  })
})

test('a commit that another overtakes does not revert it', async (t) => {
  const { task, hook } = project()
  task.write({ a: 'ours\n', b: 'theirs\n' })
  hook('post-index-change', `rm $0; unset GIT_INDEX_FILE GIT_REFLOG_ACTION; git commit -m Theirs b`)
  t.match(await refusal(task.act('commit', { message, files: ['a'] })), { code: 'branch_changed' })
  t.same([task.git('show', 'HEAD:b'), task.status()], ['theirs', ' M a'])
})

t.test('the next step waits for the forge, and sends a draft to its page', async (t) => {
  const state = {
    branch: 'task',
    base: 'main',
    files: [],
    uncommitted: 0,
    ahead: 1,
    behind: 0,
    unpushed: 0,
    head: '1',
    remote: 'origin',
    pushed: true,
  }
  const open = { state: 'open', head: '1', checks: [] }
  for (const [step, changes] of [
    ['wait', {}],
    ['none', { ahead: 0 }],
    ['push', { branch: 'main', unpushed: 1 }],
    ['draft', { pullRequest: { ...open, draft: true } }],
    ['update', { pullRequest: { ...open, conflicts: true } }],
    ['pull_request', { forge: 'github', pullRequest: { ...open, state: 'merged', head: '0' } }],
  ]) {
    t.equal(nextStep({ ...state, ...changes }), step)
  }
})

t.test('a message is drafted from the title and the last reply that says anything', async (t) => {
  const reply = '## Summary\n\nThe **cookie** now expires.\n\n```js\na\n\nb\n```\n\n- Added a test\n\nShall I push?'
  t.equal(
    draftMessage('Fix the login.', ['Looking.', reply, 'Done!']),
    'Fix the login\n\nThe cookie now expires.\n\n- Added a test',
  )
  t.equal(draftMessage('word '.repeat(30), []), 'word '.repeat(14).trim())
  t.equal(draftMessage('', []), 'Update files')
})
