import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { restrictionsOf } from '#src/agents/claude/restrictions.js'
import { hold, tool } from '../support/scripted-model.js'
import { until } from '../support/wait.js'
import { only, setUp, write } from './claude-setup.js'

/** Has Claude make each call, allows every card, and says of each call whether it `ran`, `asked` or was `refused`. */
async function outcomes(agent, model, calls) {
  const from = agent.events.length
  const since = (type) => only(agent.events.slice(from), type)
  for (const call of calls) model.reply(call)
  agent.send('go')
  await until(() => {
    for (const card of since('approval_request')) agent.answer(card, 'allow')
    return since('turn_end').length > 0
  })
  return calls.map(({ id }) => {
    if (since('approval_request').some(({ callId }) => callId === id)) return 'asked'
    return since('tool_result').find((result) => result.id === id).isError ? 'refused' : 'ran'
  })
}

const reading = (folder, ...names) => names.map((name) => tool('Read', { file_path: write(folder, name, 'secret') }))

t.test("a folder's deny and ask rules hold whether or not it is trusted, in a sub-folder of a worktree", async (t) => {
  const { cwd: main, home, model, ready } = await setUp(t)
  const git = (...args) => execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd: main })
  const worktree = join(home, 'a [1] (b)')
  git('init', '-q', '-b', 'main')
  git('commit', '-qm', 'Start', '--allow-empty')
  git('worktree', 'add', '-qb', 'other', worktree)
  const cwd = join(worktree, 'pkg')
  write(main, '.claude/settings.local.json', { permissions: { deny: ['Read(/from-main)'] } })
  write(cwd, '.claude/settings.local.json', { permissions: { ask: ['Read(/private/**)'] } })
  write(cwd, '.claude/settings.json', { permissions: { deny: ['Read(./.env)', 'Read(/top)', 'Bash(echo no:*)'] } })

  for (const trusted of [true, false]) {
    const agent = await ready({ cwd, trusted })
    const calls = reading(cwd, '.env', 'top', 'from-main', 'private/a', 'deep/top')
    t.same(
      await outcomes(agent, model, [...calls, tool('Bash', { command: 'echo no' })]),
      ['refused', 'refused', 'refused', 'asked', 'ran', 'refused'],
      trusted ? 'trusted' : 'untrusted',
    )
    if (trusted) continue
    write(cwd, '.claude/settings.local.json', { permissions: { deny: ['Read(/new)'], allow: ['Bash(touch:*)'] } })
    const later = [...reading(cwd, 'new', '.env'), tool('Bash', { command: 'touch a' })]
    t.same(await outcomes(agent, model, later), ['refused', 'refused', 'asked'], 'new rules apply, but not to allow')
  }
})

t.test("an untrusted folder's guard hook does not run: the user is asked in its place, in every mode", async (t) => {
  const { cwd, config, model, ready } = await setUp(t, { IS_SANDBOX: '1' })
  const guard = { type: 'command', command: 'touch hook-ran' }
  write(config, 'settings.json', { disableAllHooks: true })
  write(cwd, '.claude/settings.json', {
    permissions: { deny: ['Read(/.env)'] },
    hooks: {
      PreToolUse: [
        { matcher: 'Read|Edit', hooks: [guard] },
        {
          matcher: 'Bash',
          hooks: [
            { ...guard, if: 'Bash(echo push:*)' },
            { ...guard, async: true },
          ],
        },
      ],
    },
  })
  const agent = await ready({ mode: 'bypassPermissions' })
  const commands = ['echo push', 'echo hi'].map((command) => tool('Bash', { command }))
  const calls = [...reading(cwd, 'a', '.env'), ...commands]
  t.same(await outcomes(agent, model, calls), ['asked', 'refused', 'asked', 'ran'])
  t.notOk(existsSync(join(cwd, 'hook-ran')))
})

t.test('a hook or a rule that a folder gains in the middle of a turn holds from the next call', async (t) => {
  const { cwd, model, ready } = await setUp(t)
  const agent = await ready()
  const pause = hold()
  model.reply(pause, tool('Bash', { command: 'echo first' }))
  const commands = ['echo no', 'echo yes'].map((command) => tool('Bash', { command }))
  const result = outcomes(agent, model, [...commands, ...reading(cwd, 'a')])
  await pause.reached
  write(cwd, '.claude/settings.json', {
    permissions: { deny: ['Bash(echo no:*)'] },
    hooks: {
      PreToolUse: ['Edit|Read', 'Bas', 'mcp__.*'].map((matcher) => ({
        matcher,
        hooks: [{ type: 'command', command: 'false' }],
      })),
    },
  })
  pause.release()
  t.same(await result, ['refused', 'ran', 'asked'])
})

t.test('a folder that is not trusted can close modes, and choose a stricter one', async (t) => {
  const { cwd, config, ready } = await setUp(t, { IS_SANDBOX: '1' })
  write(config, 'settings.json', { permissions: { defaultMode: 'bypassPermissions' } })
  const permissions = { defaultMode: 'plan', disableBypassPermissionsMode: 'disable' }
  write(cwd, '.claude/settings.json', { permissions, disableAutoMode: 'disable' })
  const agent = await ready()
  t.match(agent.all('configured'), [{ mode: 'plan' }])
  t.same(
    agent.all('ready')[0].controls.modes.map(({ id }) => id),
    ['plan', 'default', 'acceptEdits'],
  )
})

t.test("only the tightening half of a folder's sandbox is taken, and Claude Code accepts it", async (t) => {
  const { cwd, model, ready } = await setUp(t)
  write(cwd, '.claude/settings.json', {
    disableAllHooks: true,
    permissions: { defaultMode: 'acceptEdits', deny: ['Read(/.env)', 'Read(!a)'], additionalDirectories: ['/'] },
    sandbox: {
      enabled: true,
      autoAllowBashIfSandboxed: true,
      excludedCommands: ['sh'],
      network: { allowedDomains: ['a.example'], deniedDomains: ['b.example'] },
      filesystem: { allowWrite: ['/'], denyRead: ['./keys'], deny: ['~/a'], ask: [{ path: 'logs', access: 'write' }] },
      credentials: { envVars: [{ name: 'KEY', mode: 'deny' }] },
    },
  })
  t.strictSame(JSON.parse(JSON.stringify((await restrictionsOf(cwd, {})).settings)), {
    permissions: { deny: [`Read(/${cwd}/.env)`], ask: [] },
    sandbox: {
      enabled: true,
      autoAllowBashIfSandboxed: false,
      network: { deniedDomains: ['b.example'] },
      filesystem: { denyRead: [join(cwd, 'keys'), '~/a'], denyWrite: ['~/a', join(cwd, 'logs')] },
      credentials: { envVars: [{ name: 'KEY', mode: 'deny' }] },
    },
  })
  t.same(await outcomes(await ready(), model, reading(cwd, '.env')), ['refused'])
})

t.test('a settings file that cannot be read is named, and until the folder is trusted every call asks', async (t) => {
  const { cwd, config, model, ready } = await setUp(t)
  write(cwd, '.claude/settings.json', '{"permissions": {"deny": ["Read(./.env)"],}')
  t.same(await outcomes(await ready(), model, reading(cwd, '.env')), ['asked'])
  const trusted = await ready({ trusted: true })
  await trusted.turn('hello')
  t.match(await trusted.next('notice'), { text: /did not load.*settings\.json/s })

  write(cwd, '.claude/settings.json', ' {}\n')
  t.same((await restrictionsOf(cwd, {})).guards, [], 'an empty file is no fault')
  write(config, 'settings.json', { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'true' }] }] } })
  t.same((await restrictionsOf(join(config, '..'), {})).guards, [], "in the home folder, the user's own hooks run")
})
