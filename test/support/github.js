// A stand-in for GitHub that the real gh and git talk to. Both reach it as their HTTP proxy, so nothing leaves the
// machine, and gh speaks plain HTTP to the host `github.localhost`.
import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { tempFolder } from './folders.js'
import { bareEnv } from './server.js'

const HOST = 'github.localhost'
const PAGE = `http://${HOST}/acme/app`
const TOKEN = 'stand-in-token'

const PRINT_LINK = `#!/bin/sh
while read old new ref; do
  case $old in *[!0]*) ;; *) echo "Create a pull request by visiting:"; echo "  ${PAGE}/pull/new/\${ref#refs/heads/}" ;; esac
done
`

class GitHub {
  /** What to clone or add as a remote. */
  url = `${PAGE}.git`
  bare = join(tempFolder(), 'app.git')
  pulls = []
  /** Makes git's requests need a password. */
  isPrivate = false
  /** Is awaited with a mutation's name, after it has taken effect and before it is answered. */
  onMutation = async () => {}
  #checks = []
  #env = bareEnv()

  constructor() {
    execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', this.bare], { env: this.#env })
    this.git('config', 'http.receivepack', 'true')
    writeFileSync(join(this.bare, 'hooks', 'post-receive'), PRINT_LINK, { mode: 0o755 })
  }

  /** Runs git in the bare repository. */
  git(...args) {
    const identity = ['-c', 'user.name=GitHub', '-c', 'user.email=noreply@example.com']
    return execFileSync('git', [...identity, ...args], {
      cwd: this.bare,
      env: this.#env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim()
  }

  /** Reports a check on the commit that `branch` is at. `state` is `pending`, `failed` or `passed`. */
  check(branch, name, state, log = '') {
    const commit = this.git('rev-parse', `refs/heads/${branch}`)
    this.#checks.push({ id: this.#checks.length + 1, commit, name, state, log })
  }

  /** Squashes a pull request into its base, as the button on its page does. */
  merge(number) {
    const pull = this.pulls[number - 1]
    const head = this.#headOf(pull)
    const tree = this.#mergedTree(pull)
    if (pull.state !== 'OPEN' || !tree) throw new Error('Pull Request is not mergeable')
    const base = `refs/heads/${pull.baseRefName}`
    this.git('update-ref', base, this.git('commit-tree', '-p', base, '-m', `${pull.title} (#${number})`, tree))
    Object.assign(pull, { state: 'MERGED', lastHead: head })
  }

  #headOf = (pull) => pull.lastHead ?? this.git('rev-parse', `refs/heads/${pull.headRefName}`)

  #mergedTree(pull) {
    try {
      return this.git('merge-tree', '--write-tree', `refs/heads/${pull.baseRefName}`, this.#headOf(pull))
    } catch {
      return undefined
    }
  }

  #describe(pull) {
    const headRefOid = this.#headOf(pull)
    const mergeable = this.#mergedTree(pull)
    const nodes = this.#checks
      .filter(({ commit }) => commit === headRefOid)
      .map(({ id, name, state }) => ({
        __typename: 'CheckRun',
        name,
        status: state === 'pending' ? 'IN_PROGRESS' : 'COMPLETED',
        conclusion: { failed: 'FAILURE', passed: 'SUCCESS' }[state] ?? null,
        startedAt: new Date(Date.UTC(2026, 0, 1, 0, id)).toISOString(),
        detailsUrl: `${PAGE}/actions/runs/1/job/${id}`,
      }))
    const { lastHead: _, ...fields } = pull
    return {
      ...fields,
      headRefOid,
      headRepositoryOwner: { login: 'acme' },
      mergeable: mergeable ? 'MERGEABLE' : 'CONFLICTING',
      mergeStateStatus: mergeable ? 'CLEAN' : 'DIRTY',
      commits: { nodes: [{ commit: { oid: headRefOid } }] },
      statusCheckRollup: { nodes: [{ commit: { statusCheckRollup: { contexts: { nodes } } } }] },
    }
  }

  /** Answers gh's queries by their names. */
  async #graphql({ query, variables = {} }) {
    const name = /(?:query|mutation) (\w+)/.exec(query)?.[1]
    const { input } = variables
    const select = (head, base, states) =>
      this.pulls
        .filter(
          (pull) =>
            pull.headRefName === head && (!base || pull.baseRefName === base) && (states?.includes(pull.state) ?? true),
        )
        .reverse()
    const list = (pulls) => ({
      repository: { pullRequests: { totalCount: pulls.length, nodes: pulls.map((pull) => this.#describe(pull)) } },
    })

    if (query.includes('__type(')) {
      return Object.fromEntries([...query.matchAll(/(\w+): *__type\(/g)].map(([, alias]) => [alias, { fields: [] }]))
    }
    switch (name) {
      case 'RepositoryInfo': {
        const repository = { id: 'R_1', name: 'app', owner: { login: 'acme' }, viewerPermission: 'WRITE' }
        return { repository: { ...repository, defaultBranchRef: { name: 'main' }, squashMergeAllowed: true } }
      }
      case 'PullRequestList':
        return list(select(variables.headBranch, variables.baseBranch, variables.state))
      case 'PullRequestForBranch':
        return list(select(variables.headRefName, undefined, variables.states))
      case 'PullRequestByNumber':
        return { repository: { pullRequest: this.#describe(this.pulls[variables.pr_number - 1]) } }
      case 'PullRequestCreate': {
        const { title, body, headRefName, baseRefName } = input
        if (select(headRefName, baseRefName, ['OPEN']).length > 0) throw new Error('A pull request already exists')
        if (!this.git('rev-list', `refs/heads/${baseRefName}..refs/heads/${headRefName}`)) {
          throw new Error(`No commits between ${baseRefName} and ${headRefName}`)
        }
        const number = this.pulls.length + 1
        const pullRequest = { id: `PR_${number}`, url: `${PAGE}/pull/${number}` }
        this.pulls.push({ ...pullRequest, number, state: 'OPEN', title, body, headRefName, baseRefName })
        await this.onMutation(name)
        return { createPullRequest: { pullRequest } }
      }
      case 'PullRequestMerge': {
        const pull = this.pulls.find(({ id }) => id === input.pullRequestId)
        if (input.mergeMethod !== 'SQUASH') throw new Error('Only squash merges are allowed on this repository')
        if (input.expectedHeadOid && input.expectedHeadOid !== this.#headOf(pull))
          throw new Error('Head branch was modified')
        this.merge(pull.number)
        await this.onMutation(name)
        return { mergePullRequest: { clientMutationId: '' } }
      }
      default:
        throw new Error(`The stand-in does not know this query: ${query}`)
    }
  }

  #serveGit({ method, headers }, url, body, response) {
    if (this.isPrivate) return response.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end()
    const env = {
      ...this.#env,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_TRANSLATED: url.pathname.replace('/acme/app.git', this.bare),
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: method,
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
    }
    const { stdout } = spawnSync('git', ['http-backend'], { env, input: body, maxBuffer: Infinity })
    const end = stdout.indexOf('\r\n\r\n')
    const lines = stdout.subarray(0, end).toString().split('\r\n')
    const { Status = '200', ...fields } = Object.fromEntries(lines.map((line) => line.split(': ')))
    response.writeHead(parseInt(Status), fields).end(stdout.subarray(end + 4))
  }

  async answer(request, response) {
    const url = new URL(request.url, PAGE)
    const body = await buffer(request)
    const json = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value))
    if (url.pathname.startsWith('/acme/app.git/')) return this.#serveGit(request, url, body, response)
    if (!request.headers.authorization?.endsWith(TOKEN)) return json(401, { message: 'Bad credentials' })
    if (url.pathname === '/graphql') {
      return this.#graphql(JSON.parse(body)).then(
        (data) => json(200, { data }),
        ({ message }) => json(200, { errors: [{ message }] }),
      )
    }
    const job = this.#checks[/^\/repos\/acme\/app\/actions\/jobs\/(\d+)\/logs$/.exec(url.pathname)?.[1] - 1]
    if (!job) return json(404, { message: 'Not Found' })
    response
      .writeHead(200, { 'content-type': 'text/plain' })
      .end(job.log.replace(/^(?=.)/gm, '2026-01-01T00:00:00.0000000Z '))
  }
}

/** An empty repository `acme/app`. Add the result's `env` to the environment of whatever runs git or gh. */
export async function startGitHub(t) {
  const github = new GitHub()
  const server = createServer((request, response) => github.answer(request, response).catch(() => response.destroy()))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  const proxy = `http://127.0.0.1:${server.address().port}`
  github.env = { GH_HOST: HOST, GH_TOKEN: TOKEN, DO_NOT_TRACK: '1', http_proxy: proxy, https_proxy: proxy }
  return github
}
