// Each action is held at its worst moment by a hook or a filter, and killed there with SIGKILL.
import fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { clone, runAction, withWriteLock } from '#lib/node/git-actions/index.js'
import { needs } from '../support/programs.js'
import { project, trap } from './support.js'

const test = (name, run) => t.test(name, needs('git'), run)

test('a commit happens once, wherever it is killed', async (t) => {
  const made = project()
  const { task, hook, leftovers } = made
  const { hold, crash, release } = trap(made)
  for (const [name, condition, orphan] of [
    ['reference-transaction', '[ $1 = prepared ] || exit 0;'],
    ['post-commit', ''],
    ['pre-commit', '', true],
  ]) {
    const action = { id: name, action: 'commit', message: name }
    const before = task.head()
    task.write({ [name]: '' })
    const file = hook(name, `${condition} ${hold}`)
    await crash('runAction', [task.folder, action], { orphan })
    const retry = runAction(task.folder, action)
    if (orphan) {
      t.equal(await Promise.race([retry, sleep(1000, 'waiting')]), 'waiting', 'for the git that outlived its server')
      release()
    }
    t.equal((await retry).commit, task.head())
    t.same([task.git('rev-parse', 'HEAD^'), task.status(), leftovers()], [before, '', []], name)
    fs.rmSync(file)
  }
})

test("a merge that is killed among the user's files is undone, and can be run again", async (t) => {
  const made = project({
    files: { a: 'a\n', b: 'b\n', c: 'c\n', d: 'd\n', gone: '', mine: '', 'sparse/x': '', z: 'z\n' },
  })
  const { task, user, root, script, hook, leftovers } = made
  const { hold, crash } = trap(made)
  task.commit({ d: null })
  task.commit({ a: 'A\n', b: 'B\n', c: 'C\n', 'd/x': '', gone: null, new: 'new\n', 'sparse/x': 'X', z: 'Z\n' })
  user.git('sparse-checkout', 'set', '--no-cone', '/*', '!/sparse/')
  user.write({ mine: 'mine\n', '.git/info/attributes': 'z filter=slow\n' })
  user.git('config', 'filter.slow.smudge', script(join(root, 'slow'), `${hold}; cat`))
  const action = { id: '1', action: 'merge' }
  const before = user.head()

  await crash('runAction', [task.folder, action])
  t.same([user.read('a'), leftovers().includes('index.lock')], ['A\n', true], 'it was half done')
  user.write({ b: 'edited since\n', c: '' })
  await withWriteLock(task.folder, async () => {})
  t.same([user.head(), user.status(), user.read('b'), leftovers()], [before, ' M b\n M mine', 'edited since\n', []])

  user.write({ b: 'b\n', '.git/info/attributes': null })
  hook('reference-transaction', `[ $1 = prepared ] && grep -q refs/heads/main || exit 0; ${hold}`)
  await crash('runAction', [task.folder, action])
  t.same([user.head(), user.read('z')], [before, 'Z\n'], 'only the branch had yet to move')
  await runAction(task.folder, action)
  t.same([user.head(), user.status(), leftovers()], [task.head(), ' M mine', []])
})

test('a push, an update and a clone can be run again', async (t) => {
  const made = project({ remote: true })
  const { task, bare, home, root, env, hook, script, pushOther, leftovers } = made
  const { hold, crash } = trap(made)
  task.commit({ a: 'task\n', '.gitattributes': 'b filter=slow\n' })
  pushOther('main', { c: '' })
  hook('reference-transaction', `[ $1 = prepared ] || exit 0; ${hold}`)
  for (const action of ['push', 'update']) {
    await crash('runAction', [task.folder, { id: action, action }])
    t.match(leftovers().join(), '.lock')
    await task.act(action, { id: action })
    t.same(leftovers(), [])
  }
  t.match(await task.state(), { pushed: true, ahead: 2, behind: 0, uncommitted: 0 })

  bare.git('symbolic-ref', 'HEAD', 'refs/heads/task')
  home.git('config', '--global', 'filter.slow.smudge', script(join(root, 'slow'), `${hold}; cat`))
  const request = { id: '1', url: bare.path, path: join(root, 'clones', 'app'), env }
  await crash('clone', [request])
  t.notOk(fs.existsSync(request.path))
  await clone(request)
  t.same(fs.readdirSync(join(root, 'clones')), ['app'])
})
