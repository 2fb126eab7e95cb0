// Builds the package when npm installs it from a git URL. npm first runs `npm install` in a temporary clone, and this
// runs at the end of that. The usual hook, `prepare`, would make npm warn everyone who installs the built tarball.
import { buildPackage } from './lib/package.js';

// npm sets this variable only for such a clone. Installing a checkout's own dependencies should not take a whole build.
if (process.env._PACOTE_NO_PREPARE_) await buildPackage();
