// Runs one viper function on rp2040js, without MicroPython around it. Called by a_weighting.py.
const { RP2040 } = require("rp2040js");

const RAM = 0x20000000;
const [CODE, RETURN, DONE, OBJECT, HELPERS, ARGUMENTS, STATE, WORDS, STACK] = [
  0, 0x4000, 0x4010, 0x4100, 0x4200, 0x4400, 0x4500, 0x5000, 0x10000,
].map((offset) => RAM + offset);

const job = JSON.parse(require("fs").readFileSync(0, "utf8"));
const chip = new RP2040();
const core = chip.core;
const write = (address, words) => words.forEach((word, index) => chip.writeUint32(address + 4 * index, word));

chip.sram.set(Buffer.from(job.code, "hex"), CODE - RAM);
// The only helpers that the kernel calls convert its arguments and its result. `bx lr` passes them through unchanged.
chip.writeUint16(RETURN, 0x4770);
write(HELPERS, Array(100).fill(RETURN | 1));
// The prologue reaches the helpers through function object -> context -> object table -> first entry.
write(OBJECT, Array(8).fill(OBJECT + 0x20));
write(OBJECT + 0x20, Array(8).fill(OBJECT + 0x40));
write(OBJECT + 0x40, Array(8).fill(HELPERS));
write(STATE, job.state);

let cycles = 0;
const states = job.blocks.map((block) => {
  write(WORDS, block);
  write(ARGUMENTS, [WORDS, block.length, STATE]);
  core.registers.set([OBJECT, 3, 0, ARGUMENTS]);
  [core.SP, core.LR, core.PC] = [STACK, DONE | 1, CODE];
  while (core.PC !== DONE) {
    if (core.PC < CODE || core.PC > RETURN) throw new Error(`left the kernel at ${core.PC.toString(16)}`);
    cycles += core.executeInstruction();
  }
  return job.state.map((_, index) => chip.readUint32(STATE + 4 * index) | 0);
});
console.log(JSON.stringify({ cycles, states }));
