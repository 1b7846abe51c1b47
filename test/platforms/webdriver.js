// WebKit and Firefox as Debian ships them, driven by plain WebDriver calls. Playwright drives only its own builds.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { tempFolder } from '../support/folders.js'
import { freePort } from '../support/ports.js'
import { findProgram, needs } from '../support/programs.js'
import { until } from '../support/wait.js'

const ELEMENT = 'element-6066-11e4-a52e-4f735466cecf'
const PATIENCE_MS = 60_000

/** Loopback, in a spelling that the app takes for another machine, and so asks for compression. */
export const REMOTE = '[::ffff:7f00:1]'

/** Firefox sends all that is not for loopback to a closed port there, whatever a later version adds to this list. */
const quietFirefox = (closedPort) => ({
  'network.proxy.type': 1,
  'network.proxy.socks': '127.0.0.1',
  'network.proxy.socks_port': closedPort,
  'network.proxy.socks5_remote_dns': true,
  'network.proxy.no_proxies_on': REMOTE,
  'network.proxy.failover_direct': false,
  'network.proxy.allow_bypass': false,
  'network.dns.disablePrefetch': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.normandy.enabled': false,
  'app.update.disabledForTesting': true,
  'extensions.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.usage.uploadEnabled': false,
  'toolkit.telemetry.enabled': false,
  'dom.push.connection.enabled': false,
})

export const ENGINES = {
  // Its driver starts the package's MiniBrowser, which has neither telemetry nor updates.
  WebKit: {
    needs: () => ({ ...needs('WebKitWebDriver', 'webkit2gtk-driver'), ...needs('Xvfb', 'xvfb') }),
    async start(run, port) {
      const screen = run('Xvfb', ['-displayfd', '1', '-screen', '0', '1400x1000x24', '-nolisten', 'tcp'])
      const display = await until(() => /^\d+$/m.exec(screen.output)?.[0], 'a display', PATIENCE_MS)
      const env = { LIBGL_ALWAYS_SOFTWARE: '1', WEBKIT_DISABLE_COMPOSITING_MODE: '1', NO_AT_BRIDGE: '1' }
      run('WebKitWebDriver', ['--host=127.0.0.1', `--port=${port}`], { ...env, DISPLAY: `:${display}` })
      return {}
    },
  },
  Firefox: {
    needs: () => ({
      ...needs('firefox-esr'),
      ...needs('geckodriver', 'firefox-esr, and get geckodriver as .ci/run does'),
    }),
    async start(run, port) {
      const env = { MOZ_CRASHREPORTER_DISABLE: '1', MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' }
      run('geckodriver', ['--host', '127.0.0.1', '--port', String(port)], env)
      const prefs = quietFirefox(await freePort())
      return { 'moz:firefoxOptions': { binary: findProgram('firefox-esr'), args: ['-headless'], prefs } }
    },
  },
}

/** A browser with a home of its own, which ends with the test. Elements are named by XPath. */
export async function startBrowser(t, engine) {
  const [home, port] = [tempFolder(), await freePort()]
  const children = []
  function run(program, args, more) {
    const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, XDG_RUNTIME_DIR: home, LANG: 'C.UTF-8', ...more }
    const child = spawn(findProgram(program), args, { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] })
    child.output = ''
    child.stdout.on('data', (chunk) => (child.output += chunk))
    children.unshift({ pid: child.pid, exited: once(child, 'exit') })
    return child
  }
  t.teardown(async () => {
    for (const { pid, exited } of children) {
      // The driver's group has the browser too.
      process.kill(-pid)
      await exited
    }
  })

  async function call(method, path, body) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    })
    const { value } = await response.json()
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`)
    return value
  }
  const alwaysMatch = await engine.start(run, port)
  await until(() => call('GET', '/status').catch(() => false), 'the driver', PATIENCE_MS)
  const { sessionId, capabilities } = await call('POST', '/session', { capabilities: { alwaysMatch } })
  const post = (path, body = {}) => call('POST', `/session/${sessionId}${path}`, body)
  const evaluate = (code, ...args) => post('/execute/sync', { script: `return (${code})(...arguments)`, args })

  /** Tries until the element is there and takes the action: it may be disabled, moving, or about to be replaced. */
  async function withElement(xpath, act) {
    let cause
    const attempt = async () => {
      const { [ELEMENT]: id } = await post('/element', { using: 'xpath', value: xpath })
      return (await act(`/element/${id}`)) !== false
    }
    await until(() => attempt().catch((error) => void (cause = error)), xpath, PATIENCE_MS).catch(async () => {
      throw new Error(`No ${xpath}. The page reads:\n${await evaluate(() => document.body.innerText)}`, { cause })
    })
  }
  await post('/window/rect', { width: 1280, height: 900 })
  return {
    version: capabilities.browserVersion,
    evaluate,
    goto: (url) => post('/url', { url }),
    reload: () => post('/refresh'),
    resize: (width, height) => post('/window/rect', { width, height }),
    screenshot: async () => Buffer.from(await call('GET', `/session/${sessionId}/screenshot`), 'base64'),
    sees: (xpath) => withElement(xpath, (element) => call('GET', `/session/${sessionId}${element}/displayed`)),
    click: (xpath) => withElement(`${xpath}[not(@disabled)]`, (element) => post(`${element}/click`)),
    type: (xpath, text) => withElement(xpath, (element) => post(`${element}/value`, { text })),
  }
}
