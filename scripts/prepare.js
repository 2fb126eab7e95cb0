// npm runs this before it packs or publishes, and when the package is installed from a git URL or a folder.
import { resolve } from 'node:path';
import { buildPackage } from './lib/package.js';
import { root } from './lib/shell.js';

const { INIT_CWD = '', npm_command: command = '', npm_config_ignore_scripts: ignoresScripts } = process.env;
// It also runs after installing a checkout's own dependencies, which should not take a whole build.
const isOwnInstall = ['install', 'ci'].includes(command) && resolve(INIT_CWD) === resolve(root);
if (!isOwnInstall && !ignoresScripts) await buildPackage();
