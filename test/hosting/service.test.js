// No test can count on a service manager, so a script stands in for it. systemd's own checker reads the unit.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { serviceEnv } from '#src/cli/service/environment.js'
import { launchd } from '#src/cli/service/launchd.js'
import { tempFolder } from '../support/folders.js'
import { LINUX } from '../support/processes.js'
import { needs } from '../support/programs.js'
import { holdfast, startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const AWKWARD = 'a "b" \'c\' $HOME `d` %h \\ <&>\ne'

/** Programs that note how they were called, and then run their script. */
function standIns(scripts) {
  const folder = tempFolder()
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(folder, name), `#!/bin/sh\necho ${name} "$@" >>${folder}/calls\n${script}\n`, { mode: 0o755 })
  }
  return {
    PATH: `${folder}:${process.env.PATH}`,
    calls: () => readFileSync(join(folder, 'calls'), 'utf8').trim().split('\n'),
  }
}

// As systemd does: with nothing but the unit's own environment.
const RESTART = `[ "$2" = restart ] || exit 0
units=$HOME/.config/systemd/user
env -i sh -c "set -a; . $units/holdfast.env; exec $(sed -n 's/^ExecStart=//p' $units/holdfast.service)" >/dev/null 2>&1 &`

t.test(
  'the service takes over a running turn, with only the variables that agents need and those that are named',
  { ...LINUX, ...needs('systemd-analyze', 'systemd') },
  async (t) => {
    const server = await startServer(t, { data: join(tempFolder(), 'my data') })
    const { id, agent } = await server.working()
    const { PATH, calls } = standIns({ systemctl: RESTART, loginctl: 'exit 1' })
    const unneeded = { TMUX: 'x', SSH_AUTH_SOCK: '/tmp/ssh-x/agent.1', NPM_TOKEN: 'x', AWS_SECRET_ACCESS_KEY: 'x' }
    const env = { ...server.env, ...unneeded, PATH, MINE: AWKWARD, SAVED: 'kept', ANTHROPIC_API_KEY: 'test-key' }
    writeFileSync(join(server.data, 'settings.json'), '{"passEnv": ["SAVED"]}')
    const flags = ['--data', server.data, '--port', String(server.flags.port), '--pass-env', 'MINE']
    t.match(await holdfast(['service', 'install', ...flags], { env }), {
      code: 0,
      stdout:
        /runs as a service[^]*sudo loginctl enable-linger[^]*this shell: ANTHROPIC_API_KEY, .*MINE, PATH, SAVED\n/,
    })
    t.same(calls().slice(1), [
      'systemctl --user daemon-reload',
      'systemctl --user enable holdfast.service',
      'systemctl --user restart holdfast.service',
      'loginctl --no-ask-password enable-linger',
    ])

    await server.exited
    await agent.text('Still here')
    await until(async () => (await server.transcript(id)).at(-1).text === 'Still here')
    const { pid } = JSON.parse(readFileSync(join(server.data, 'server.json'), 'utf8'))
    const given = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0')
    t.ok(given.includes(`MINE=${AWKWARD}`) && given.includes(`PATH=${PATH}`))
    t.same(
      given.filter((line) => line.split('=')[0] in unneeded),
      [],
    )

    const [unit, secrets] = ['service', 'env'].map((kind) => join(server.home, `.config/systemd/user/holdfast.${kind}`))
    t.match(readFileSync(unit, 'utf8'), /^KillMode=process$/m)
    t.equal(statSync(secrets).mode & 0o777, 0o600)
    const verdict = spawnSync('systemd-analyze', ['verify', '--user', unit], {
      env: { PATH, HOME: server.home, XDG_RUNTIME_DIR: tempFolder() },
      encoding: 'utf8',
    })
    t.same([verdict.status, verdict.stderr.match(/.*holdfast.*/g)], [0, null])

    t.match(await holdfast(['service', 'uninstall'], { env }), { code: 0 })
    t.notOk(existsSync(unit) || existsSync(secrets))
  },
)

t.test("a provider's keys go to the service only if an agent uses that provider", async (t) => {
  const shell = { OPENAI_API_KEY: 'x', GEMINI_API_KEY: 'x', AWS_SECRET_ACCESS_KEY: 'x', ANTHROPIC_ADMIN_KEY: 'x' }
  const given = (agents, more) => Object.keys(serviceEnv({ ...shell, ...more }, agents, []))
  t.same(given(['claude']), [])
  t.same(given(['claude', 'codex']), ['OPENAI_API_KEY'])
  t.same(given(['claude'], { CLAUDE_CODE_USE_BEDROCK: '1' }), ['AWS_SECRET_ACCESS_KEY', 'CLAUDE_CODE_USE_BEDROCK'])
})

t.test('with no user manager, it says what to do and changes nothing', LINUX, async (t) => {
  const home = tempFolder()
  const env = { HOME: home, PATH: standIns({ systemctl: 'exit 1' }).PATH }
  t.match(await holdfast(['service', 'install'], { env }), { code: 1, stderr: 'no systemd user manager' })
  t.notOk(existsSync(join(home, '.config')))
})

t.test('a flag that the server would refuse is not saved, and the running server stays', LINUX, async (t) => {
  const server = await startServer(t)
  const env = { ...server.env, PATH: standIns({ systemctl: '' }).PATH }
  const bad = { '--public-url': 'A public URL looks like', '--agent': 'NAME=COMMAND', '--notify-url': 'http or https' }
  for (const [flag, stderr] of Object.entries(bad)) {
    t.match(await holdfast(['service', 'install', '--data', server.data, flag, 'box'], { env }), { code: 1, stderr })
  }
  t.notOk(existsSync(join(server.data, 'settings.json')))
  t.match(await server.request('GET', '/v1/sessions'), { status: 200 })
})

t.test("launchd's agent is a valid property list that keeps every value", needs('python3'), async (t) => {
  const { PATH, calls } = standIns({ launchctl: 'case $2 in gui/*) [ ! -e "$HOME/logged-out" ]; esac' })
  const home = tempFolder()
  mkdirSync(join(home, 'Library'))
  const { PATH: ownPath, HOME } = process.env
  Object.assign(process.env, { PATH, HOME: home })
  t.teardown(() => Object.assign(process.env, { PATH: ownPath, HOME }))
  launchd.install({ command: ['/node', AWKWARD], data: '/data', env: { MINE: AWKWARD, LESS_TERMCAP_md: '\x1b[1m' } })

  const file = join(home, 'Library/LaunchAgents/holdfast.plist')
  const script = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))'
  const read = () => JSON.parse(execFileSync('python3', ['-c', script, file]))
  const job = read()
  t.same(
    [job.ProgramArguments, job.EnvironmentVariables, job.AbandonProcessGroup],
    [['/node', AWKWARD], { MINE: AWKWARD }, true],
  )
  const uid = process.getuid()
  t.same(
    [job.LimitLoadToSessionType, ...calls().slice(-2)],
    ['Aqua', `launchctl bootout user/${uid}/holdfast`, `launchctl bootstrap gui/${uid} ${file}`],
    "it moves to the desktop's domain, which has the keychain",
  )

  writeFileSync(join(home, 'logged-out'), '')
  t.match(launchd.install({ command: ['/node'], data: '/data', env: {} }).at(-1), 'keychain')
  t.same([read().LimitLoadToSessionType, calls().at(-1)], ['Background', `launchctl bootstrap user/${uid} ${file}`])
})
