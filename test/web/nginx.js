import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from '../support/folders.js'
import { freePort } from '../support/ports.js'
import { findProgram } from '../support/programs.js'
import { until } from '../support/wait.js'

export const LOGIN = { username: 'user', password: 'secret' }

/** nginx with basic auth, serving `server` under /x/y. A file put in `folder` is served in place of the server's. */
export async function startNginx(t, server, { strip }) {
  const [folder, port] = [tempFolder(), await freePort()]
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  writeFileSync(join(folder, 'logins'), `${LOGIN.username}:{PLAIN}${LOGIN.password}\n`)
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ${paths.join(' ')}
      types { text/html html; text/javascript js; }
      server {
        listen 127.0.0.1:${port};
        auth_basic Holdfast; auth_basic_user_file logins;
        location ~ ^/x/y/(?<file>.*) { root ${folder}; expires -1; try_files /$file @server; }
        location @server {
          ${strip ? 'rewrite ^/x/y(.*) $1 break;' : ''}
          proxy_pass ${server.url};
          proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $http_connection;
        }
      }
    }`,
  )
  const child = spawn(findProgram('nginx'), ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { stdio: 'ignore' })
  t.teardown(() => child.kill())
  const url = `http://127.0.0.1:${port}/x/y`
  await until(() => fetch(url).catch(() => false), 'nginx to start')
  await server.call('PUT', '/v1/public-url', { url })
  return { url, folder }
}
