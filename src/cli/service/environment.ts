// A service's environment is written to disk, so it gets only what the server and its agents need.

const pattern = (...names: string[]) => new RegExp(`^(${names.join('|')})$`)

const ALWAYS = pattern(
  'PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)',
  'XDG_(CONFIG|DATA|CACHE|STATE)_HOME|XDG_RUNTIME_DIR|SSH_AUTH_SOCK|GNUPGHOME|GIT_CONFIG_GLOBAL',
  '(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)',
  // Where the compilers are that agents run.
  '(JAVA|CARGO|RUSTUP|PNPM|VOLTA|ANDROID)_HOME|GOPATH|GOROOT|NVM_DIR|(PYENV|RBENV|DOTNET)_ROOT',
  // Claude Code, which is always offered.
  'ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|\\w*BASE_URL|\\w*MODEL)',
  'CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|CLIENT_\\w+|(USE|SKIP|DISABLE|ENABLE|MAX)_\\w+|\\w*MODEL)',
  'DISABLE_(AUTOUPDATER|TELEMETRY|ERROR_REPORTING|PROMPT_CACHING)|DO_NOT_TRACK|MAX_\\w+_TOKENS|(API|BASH|MCP)\\w*_TIMEOUT(_MS)?',
  'AWS_(PROFILE|REGION|DEFAULT_REGION)',
)

/** By the variable that makes Claude Code use that provider. */
const FOR_PROVIDER = {
  CLAUDE_CODE_USE_BEDROCK: pattern('AWS_\\w+'),
  CLAUDE_CODE_USE_VERTEX: pattern(
    'ANTHROPIC_VERTEX_\\w+|VERTEX_REGION_\\w+|CLOUD_ML_REGION|GOOGLE_APPLICATION_CREDENTIALS',
  ),
  CLAUDE_CODE_USE_FOUNDRY: pattern('ANTHROPIC_FOUNDRY_\\w+'),
}

const OPENAI = 'OPENAI_(API_KEY|BASE_URL)'
const GOOGLE = 'GEMINI_\\w+|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|CLOUD_(PROJECT|LOCATION)|GENAI_\\w+|GEMINI_\\w+)'
const FOR_AGENT = {
  codex: pattern('CODEX_(HOME|API_KEY)', OPENAI),
  gemini: pattern(GOOGLE),
  opencode: pattern('OPENCODE_\\w+|OPENROUTER_API_KEY', OPENAI, GOOGLE),
}

/** An SSH agent's socket in a temporary folder ends with the login that made it. */
const endsWithLogin = (name: string, value: string) =>
  name === 'SSH_AUTH_SOCK' && /^(\/private)?\/(tmp|var\/run\/com\.apple)/.test(value)

/** The part of a shell's environment that is for a server with these agents, and the variables that are `named`. */
export function serviceEnv(shell: NodeJS.ProcessEnv, agents: string[], named: string[]): Record<string, string> {
  const needs = [
    ALWAYS,
    ...Object.entries(FOR_PROVIDER).flatMap(([name, needed]) => (/^(1|true)$/i.test(shell[name] ?? '') ? needed : [])),
    ...Object.entries(FOR_AGENT).flatMap(([agent, needed]) => (agents.includes(agent) ? needed : [])),
  ]
  const passes = (name: string, value: string) =>
    named.includes(name) || (needs.some((needed) => needed.test(name)) && !endsWithLogin(name, value))
  return Object.fromEntries(
    Object.entries(shell).flatMap(([name, value = '']) => (passes(name, value) ? [[name, value]] : [])),
  )
}
