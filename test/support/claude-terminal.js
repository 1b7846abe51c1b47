// The real Claude Code as its user runs it, beside a real server that shares its home folder.
import { execFile, execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { claudeEnv } from './claude.js'
import { tempFolder } from './folders.js'
import { isAlive } from './processes.js'
import { scriptedModel } from './scripted-model.js'
import { startServer } from './server.js'
import { until } from './wait.js'

export const CLAUDE = fileURLToPath(
  import.meta.resolve(`@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}/claude`),
)

export async function besideClaude(t, args = []) {
  const [model, home, work, bin] = [await scriptedModel(t), tempFolder(), tempFolder(), tempFolder()]
  const env = claudeEnv({ home, modelUrl: model.url })
  const config = env.CLAUDE_CONFIG_DIR
  mkdirSync(config)
  const pastEveryDialog = {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNotice: true,
    hasSeenAutoDefaultNudge: true,
    customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY] },
    projects: { [work]: { hasTrustDialogAccepted: true } },
  }
  writeFileSync(join(config, '.claude.json'), JSON.stringify(pastEveryDialog))
  symlinkSync(CLAUDE, join(bin, 'claude'))
  const shell = { cwd: work, env: { ...env, PATH: bin + delimiter + env.PATH, LANG: 'C.UTF-8' }, encoding: 'utf8' }

  /** Runs a command line to its end. */
  function sh(line, cwd = work) {
    const running = promisify(execFile)('sh', ['-c', line], { ...shell, cwd })
    running.child.stdin.end()
    return running
  }

  /** Runs `claude` with these arguments in a terminal, which closes with the test. */
  function terminal(t, ...args) {
    const socket = join(tempFolder(), 'tmux')
    const tmux = (...words) => execFileSync('tmux', ['-S', socket, ...words], shell)
    tmux('new-session', '-d', 'env', 'claude', ...args, ';', 'set', 'remain-on-exit', 'on')
    const pid = Number(tmux('display', '-p', '#{pane_pid}'))
    t.teardown(async () => {
      tmux('kill-server')
      await until(() => !isAlive(pid))
    })
    const shows = (text) => until(() => tmux('capture-pane', '-p').includes(text), `the terminal to show ${text}`)
    async function type(text) {
      tmux('send-keys', '-l', text)
      await shows(text)
      tmux('send-keys', 'Enter')
    }
    return { pid, shows, type, press: (key) => tmux('send-keys', key) }
  }

  return { model, config, work, sh, terminal, server: await startServer(t, { args, home, env }) }
}

/** Sends a message, and resolves with the events of its turn. */
export async function turnOf(client, text) {
  const { eventPos, message } = await client.send(text)
  if (message) throw new Error(message)
  const end = await until(() => client.events.find(({ type, pos }) => type === 'turn_end' && pos > eventPos), text)
  return client.events.filter(({ pos }) => pos >= eventPos && pos <= end.pos)
}
