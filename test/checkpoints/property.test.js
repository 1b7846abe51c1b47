// Random turns, with the user's edits between them, then random rewinds and their undoing. `SEED=n` runs another.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import { dirname } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { repository } from '../support/repository.js'
import { contents, open, OWNER, raw, stamps } from './support.js'

const NAMES = ['a', 'b', '.env', '-n \n"*\\', 'caf\xc3\xa9', '\xff\xfe']
const path = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3, size: 'xsmall' }).map((n) => n.join('/'))
const edit = fc.record({
  kind: fc.constantFrom(
    'write',
    'write',
    'write',
    'overwrite',
    'overwrite',
    'remove',
    'rename',
    'chmod',
    'link',
    'mkdir',
  ),
  path,
  pick: fc.nat(),
  text: fc.constantFrom('', 'one\n', 'two\n', 'one\r\n', '\0\xff\x80'),
  mode: fc.constantFrom(0o700, 0o755, 0o741, 0o1770),
})
const edits = (maxLength) => fc.array(edit, { maxLength })
const round = fc.record({
  turns: fc.array(fc.record({ agent: edits(5), user: edits(2) }), { minLength: 1, maxLength: 3 }),
  back: fc.nat(),
  undo: fc.boolean(),
})

function perform(root, { kind, path, pick, text, mode }) {
  const all = contents(root)
  const old = Object.keys(all)[pick % Object.keys(all).length]
  const remove = (each) => {
    const inside = Object.keys(contents(root)).filter((other) => other === each || other.startsWith(`${each}/`))
    for (const other of inside.reverse())
      (all[other].startsWith('folder') ? fs.rmdirSync : fs.unlinkSync)(raw(root, other))
  }
  const makeRoom = () => {
    const parts = path.split('/')
    for (const parent of parts.slice(1).map((_, n) => parts.slice(0, n + 1).join('/'))) {
      if (all[parent]?.startsWith('folder')) continue
      if (all[parent]) remove(parent)
      fs.mkdirSync(raw(root, parent))
    }
    if (all[path]) remove(path)
    return raw(root, path)
  }
  if (kind === 'write') fs.writeFileSync(makeRoom(), text, 'latin1')
  else if (kind === 'link') fs.symlinkSync(raw(['..', NAMES[pick % NAMES.length]][pick % 2]), makeRoom())
  else if (kind === 'mkdir') fs.mkdirSync(makeRoom())
  else if (!old) return
  else if (kind === 'remove') remove(old)
  else if (kind === 'chmod' && !all[old].startsWith('link')) fs.chmodSync(raw(root, old), mode)
  else if (kind === 'overwrite' && all[old].startsWith('file')) fs.writeFileSync(raw(root, old), text, 'latin1')
  else if (kind === 'rename' && !`${path}/`.startsWith(`${old}/`) && !old.startsWith(`${path}/`)) {
    fs.renameSync(raw(root, old), makeRoom())
  }
}

const differences = (a, b) => Object.keys({ ...a, ...b }).filter((each) => a[each] !== b[each])
const isFolder = (state) => state?.startsWith('folder')
const above = (a, b) => b.startsWith(`${a}/`)

/** Checks a rewind against the states that the test itself read from the disk. */
function check(turns, now, result, plan) {
  const touched = [...new Set(turns.flatMap(({ from, to }) => differences(from, to)))]
  const conflicts = plan.files.flatMap((file) => (file.conflict ? file.path : []))
  assert.deepEqual(plan.files.map((file) => file.path).sort(), differences(now, result).sort(), 'the preview is exact')
  if (turns.every(({ to }, n) => differences(to, turns[n + 1]?.from ?? now).length === 0)) {
    assert.deepEqual([result, conflicts], [turns[0].from, []], 'with no other edits, all is as it was')
  }
  const goals = new Map()
  for (const each of touched) {
    const own = turns.filter(({ from, to }) => from[each] !== to[each])
    const [first, last] = [own[0].from[each], own.at(-1).to[each]]
    const between = own.some(({ from }, n) => n > 0 && from[each] !== own[n - 1].to[each])
    goals.set(each, { state: between || first !== last ? first : now[each], edited: between || last !== now[each] })
  }
  for (const each of Object.keys({ ...now, ...result, ...Object.fromEntries(goals) })) {
    const { state, edited } = goals.get(each) ?? { state: now[each], edited: true }
    const changed = result[each] !== now[each]
    if (changed && edited && now[each]) assert.ok(conflicts.includes(each), `the user's ${each} is a conflict`)
    if (result[each] === state) {
      if (!edited && !conflicts.some((other) => above(other, each)))
        assert.ok(!conflicts.includes(each) || isFolder(now[each]))
      continue
    }
    // Otherwise two wishes clash: a folder is needed for what is in it, or a file came back in the place of one.
    const needed = isFolder(result[each]) && !isFolder(state) && Object.keys(result).some((other) => above(each, other))
    const displaced =
      !result[each] && [...goals].some(([other, goal]) => above(other, each) && goal.state && !isFolder(goal.state))
    assert.ok(needed || displaced, `${each} is ${result[each]}, not ${state}`)
  }
}

t.test('rewinds reverse the turns, lose no edit, and can be undone', async (t) => {
  const snapshots = open(t)
  const repo = repository({ '.gitignore': '.env\n', kept: 'kept\n' })
  repo.write({ kept: 'stashed\n' })
  repo.git('stash')
  const gitBefore = stamps(`${repo.root}/.git`)
  const seen = { conflicts: 0, clean: 0, undone: 0 }
  let runs = 0

  async function run(start, rounds) {
    const root = `${repo.root}/run-${runs++}`
    fs.mkdirSync(root)
    for (const each of start) perform(root, each)
    const log = []
    async function rewind(turns) {
      const [now, times] = [contents(root), stamps(root)]
      const pairs = turns.map(({ pair }) => pair)
      const plan = await snapshots.plan(pairs)
      const force = plan.files.some(({ conflict }) => conflict)
      if (force) {
        await assert.rejects(snapshots.rewind(OWNER, pairs), { code: 'rewind_conflict' })
        assert.deepEqual(stamps(root), times)
      }
      const { before, after, state, unrestored, skipped } = await snapshots.rewind(OWNER, pairs, { force })
      await snapshots.acknowledge({ before, after })
      const result = contents(root)
      assert.deepEqual([state, unrestored, skipped], ['finished', [], []])
      check(turns, now, result, plan)
      const changed = differences(now, result)
      for (const each of differences(times, stamps(root))) {
        assert.ok(
          changed.some((other) => other === each || dirname(other) === each),
          `${each} keeps its times`,
        )
      }
      seen[force ? 'conflicts' : 'clean']++
      log.push({ pair: { before, after }, from: now, to: result })
    }
    for (const { turns, back, undo } of rounds) {
      for (const { agent, user } of turns) {
        const from = contents(root)
        const pair = await snapshots.turn(root, () => agent.forEach((each) => perform(root, each)))
        log.push({ pair, from, to: contents(root) })
        for (const each of user) perform(root, each)
      }
      await rewind(log.slice(back % log.length))
      if (undo) await rewind(log.slice(-1)).then(() => seen.undone++)
    }
  }

  const property = fc.asyncProperty(
    fc.array(edit, { minLength: 6 }),
    fc.array(round, { minLength: 2, maxLength: 3 }),
    run,
  )
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 15),
    endOnFailure: true,
  })
  t.ok(Math.min(...Object.values(seen)) > 0, JSON.stringify(seen))
  t.strictSame(stamps(`${repo.root}/.git`), gitBefore, 'the repository was not written to')
  await snapshots.free(OWNER)
  t.ok((await snapshots.usage()) < 50_000, 'nothing is left in the store')
})
