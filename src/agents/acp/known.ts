import type { Choice } from '../../../schemas/controls.ts'

type Env = Record<string, string>

/** How to run an agent safely, where Holdfast knows the program. Plain data, because a keeper gets it. */
export interface Setup {
  /** The mode in which it asks before it acts. Sessions start in it, whatever the agent's own settings say. */
  askingMode?: Choice
  /** The ids of its other modes that ask before they run a command. */
  alsoAsks?: string[]
  /** Variables that the user's own environment can override. */
  env?: Env
  /** The variables that tell it whether a folder's own settings may be loaded. */
  trust?: { trusted: Env; untrusted: Env }
  /** Settings that it cannot be kept from loading. It does not run in an untrusted folder that has one. */
  folderSettings?: string[]
  /** It opens a port through which anyone could run commands, unless this variable holds a password. */
  passwordVariable?: string
  /** The terminal command that logs in. */
  login?: string
  /** The terminal command that continues a session, less the session's id. */
  resume?: string[]
  /** It is known to have no list of its sessions. */
  unlisted?: boolean
  /** The command that installs the program. */
  install?: string
}

interface Known extends Setup {
  /** Also the program that people run in a terminal. */
  name: string
  label: string
  command: [string, ...string[]]
}

export const KNOWN: Known[] = [
  {
    name: 'codex',
    label: 'Codex',
    command: ['codex-acp'],
    askingMode: { id: 'read-only', label: 'Read Only', asks: true },
    // One of the two adapters by this name trusts every folder.
    folderSettings: ['.codex/config.toml', '.codex/hooks.json', '.codex/rules'],
    login: 'codex login',
    resume: ['codex', 'resume'],
    install: 'npm install -g @zed-industries/codex-acp',
  },
  {
    name: 'gemini',
    label: 'Gemini CLI',
    command: ['gemini', '--acp'],
    askingMode: { id: 'default', label: 'Default', asks: true },
    alsoAsks: ['autoEdit', 'plan'],
    trust: { trusted: { GEMINI_CLI_TRUST_WORKSPACE: 'true' }, untrusted: { GEMINI_CLI_TRUST_WORKSPACE: 'false' } },
    login: 'gemini',
    unlisted: true,
    install: 'npm install -g @google/gemini-cli',
  },
  {
    name: 'opencode',
    label: 'OpenCode',
    command: ['opencode', 'acp'],
    alsoAsks: ['build', 'plan'],
    env: { OPENCODE_PERMISSION: JSON.stringify({ bash: 'ask', edit: 'ask', webfetch: 'ask' }) },
    trust: { trusted: {}, untrusted: { OPENCODE_DISABLE_PROJECT_CONFIG: '1' } },
    // Version 1.19 runs a folder's plugins in spite of that variable.
    folderSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
    passwordVariable: 'OPENCODE_SERVER_PASSWORD',
    login: 'opencode auth login',
    resume: ['opencode', '--session'],
    install: 'npm install -g opencode-ai',
  },
]
