/** For each language, its lockfiles and the command that installs what they name. The first that exists counts. */
const INSTALLERS: Record<string, string>[] = [
  {
    'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
    'bun.lock': 'bun install --frozen-lockfile',
    'bun.lockb': 'bun install --frozen-lockfile',
    'yarn.lock': 'yarn install',
    'package-lock.json': 'npm ci',
    'npm-shrinkwrap.json': 'npm ci',
    'deno.lock': 'deno install',
  },
  {
    'uv.lock': 'uv sync',
    'poetry.lock': 'poetry install',
    'pdm.lock': 'pdm sync',
    'Pipfile.lock': 'pipenv sync --dev',
  },
  { 'Gemfile.lock': 'bundle install' },
  { 'composer.lock': 'composer install' },
  { 'Cargo.lock': 'cargo fetch' },
  { 'go.sum': 'go mod download' },
  { 'mix.lock': 'mix deps.get' },
]

export const isLockfile = (name: string) => INSTALLERS.some((files) => Object.hasOwn(files, name))

/** The set-up command for a folder that has these names in it. */
export const suggestSetup = (names: string[]) =>
  INSTALLERS.flatMap((files) => Object.entries(files).find(([name]) => names.includes(name))?.[1] ?? []).join(' && ') ||
  undefined
