// Daemons that start on first use and then serve the user as a whole. An agent may have been that first use, but ending
// one with the agent would take the user's terminals, keys or connections with it.

const NAMES = new Set(['tmux: server', 'mosh-server', 'ssh-agent', 'gpg-agent', 'dirmngr', 'keyboxd', 'dbus-daemon'])

const COMMANDS = [
  /^SCREEN /,
  /^\S*zellij --server /,
  /^\S*emacs\S* (.* )?--(bg-)?daemon/,
  /^\S*git(-| )credential-cache--daemon /,
  // An ssh control master, and the jump host's connection that carries one.
  /^ssh: .*\[mux\]/,
  /^(\S*\/)?ssh (.* )?(-[46AaCfgNnqTtvXxY]*[MW]|-o ?ControlMaster[= ]yes)/,
]

/** Only Linux names a tmux server. Elsewhere it is the tmux that has left its parent. */
export const isSharedDaemon = ({ name, command, parent }: { name: string; command: string; parent: number }) =>
  NAMES.has(name) || (name === 'tmux' && parent === 1) || COMMANDS.some((pattern) => pattern.test(command))

/** The pid of the tmux or screen that an environment names. It holds for a job that has outlived its pane, too. */
export function multiplexerOf(variables: string[]) {
  for (const variable of variables) {
    const [, tmux, screen] = /^(?:TMUX=.*,(\d+),\d+$|STY=(\d+)\.)/.exec(variable) ?? []
    if (tmux ?? screen) return Number(tmux ?? screen)
  }
}
