import type { Choice } from '../../../schemas/controls.ts'

type Env = Record<string, string>

/** How to run an agent safely, where Holdfast knows the program. Plain data, because a keeper gets it. */
export interface Setup {
  /** The mode in which it asks before it acts. Sessions start in it, whatever the agent's own settings say. */
  askingMode?: Choice
  /** The ids of its other modes that ask before they run a command. */
  alsoAsks?: string[]
  /** It is OpenCode, which takes a plugin to make it ask. */
  openCode?: boolean
  /** The variables that tell it whether a folder's own settings may be loaded. */
  trust?: { trusted: Env; untrusted: Env }
  /** Settings that it cannot be kept from loading. It does not run in an untrusted folder that has one. */
  folderSettings?: string[]
  /** It opens a port through which anyone could run commands, unless this variable holds a password. */
  passwordVariable?: string
  /** It takes what follows `file://` as a path, without decoding it. */
  rawFileUris?: boolean
  /** The terminal command that logs in. */
  login?: string
  /** The terminal command that continues a session, less the session's id. */
  resume?: string[]
  /** It is known to have no list of its sessions. */
  unlisted?: boolean
  /** The command that installs the program. */
  install?: string
}

export interface Known extends Setup {
  /** Also the program that people run in a terminal. */
  name: string
  label: string
  command: [string, ...string[]]
  /** The npm packages that have the program. */
  packages: string[]
}

/** The first is archived. Its successor needs Node 22. */
const CODEX_ADAPTERS = ['@zed-industries/codex-acp', '@agentclientprotocol/codex-acp']

export const KNOWN: Known[] = [
  {
    name: 'codex',
    label: 'Codex',
    command: ['codex-acp'],
    packages: CODEX_ADAPTERS,
    askingMode: { id: 'read-only', label: 'Read Only', asks: true },
    // One of the two adapters by this name trusts every folder.
    folderSettings: ['.codex/config.toml', '.codex/hooks.json', '.codex/rules'],
    login: 'codex login',
    resume: ['codex', 'resume'],
    install: `npm install -g ${CODEX_ADAPTERS[parseInt(process.versions.node) < 22 ? 0 : 1]}`,
  },
  {
    name: 'gemini',
    label: 'Gemini CLI',
    command: ['gemini', '--acp'],
    packages: ['@google/gemini-cli'],
    askingMode: { id: 'default', label: 'Default', asks: true },
    alsoAsks: ['autoEdit', 'plan'],
    trust: { trusted: { GEMINI_CLI_TRUST_WORKSPACE: 'true' }, untrusted: { GEMINI_CLI_TRUST_WORKSPACE: 'false' } },
    rawFileUris: true,
    login: 'gemini',
    unlisted: true,
    install: 'npm install -g @google/gemini-cli',
  },
  {
    name: 'opencode',
    label: 'OpenCode',
    command: ['opencode', 'acp'],
    packages: ['opencode-ai'],
    alsoAsks: ['build', 'plan'],
    openCode: true,
    trust: { trusted: {}, untrusted: { OPENCODE_DISABLE_PROJECT_CONFIG: '1' } },
    // Version 1.19 runs a folder's plugins in spite of that variable.
    folderSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
    passwordVariable: 'OPENCODE_SERVER_PASSWORD',
    login: 'opencode auth login',
    resume: ['opencode', '--session'],
    install: 'npm install -g opencode-ai',
  },
]
