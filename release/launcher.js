#!/usr/bin/env node
// The `skillpm` command of the npm package. It runs this platform's binary, and ends as that does.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const IS_WINDOWS = process.platform === "win32";

/** @type {NodeJS.Signals[]} */
const SIGNALS = IS_WINDOWS ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  const name = `skillpm-cli-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/${IS_WINDOWS ? "skillpm.exe" : "skillpm"}`);
  } catch {
    return fail(
      `the package \`${name}\`, which holds skillpm's binary, is not installed\n` +
        "hint: install `skillpm-cli` again with `--include=optional`; if this platform has no binary, build skillpm with cargo",
    );
  }
}

/** @param {NodeJS.Signals} signal */
function passOn(signal) {
  // A Windows console tells the child by itself, and `kill` would end it by force.
  if (!IS_WINDOWS) child.kill(signal);
}

/**
 * @param {number | null} code
 * @param {NodeJS.Signals | null} signal
 */
function endAsChildDid(code, signal) {
  if (signal === null) process.exit(code);

  // The code is for a signal that Node.js ignores, such as SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}

// The handlers come first, so that no signal can end the launcher and leave the child behind.
for (const signal of SIGNALS) process.on(signal, passOn);

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start skillpm: ${error.message}`));
child.on("exit", endAsChildDid);
