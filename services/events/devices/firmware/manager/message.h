// What a bridge, a device's event manager and its modules say to one another. A message is a byte
// with its kind above a slot, a length in LEB128, and so many bytes.
#pragma once

enum kind {
    KIND_POLL,   // To a module: the time that it asked for has come.
    KIND_FRAME,  // A sealed frame.
    KIND_MANAGE, // The deployer's request, or the one answer to it.
    KIND_TICK,   // A periodic call: the entry's number, little-endian.
    KIND_LOAD,   // A program; or back, nothing if it runs, and otherwise why not.
    KIND_END,    // Unload it; or back, why it has ended.
    KIND_ROUTE,  // A connection, big-endian, and the slot that it leads to, if it stays here.
    KIND_WAKE,   // From a module: the milliseconds until its poll, in two bytes, little-endian.
    KIND_MARKS,  // The times at which events passed; see `trustzone/board/marks.c`.
    KIND_READY,  // The device has started. It also sends this back, to show how far it has read.
};

// The modules that a device can hold.
#define SLOTS 4

// The places on an event's way.
enum point {
    POINT_SEALING,
    POINT_SEALED,
    POINT_LEFT,
    POINT_ARRIVED,
    POINT_ENTERED,
    POINT_OPENED,
};

// A frame starts with its purpose, its sender, its connection and its counter.
#define HEADER 12
#define AT_SIDE 1
#define AT_CONNECTION 2
#define AT_COUNTER 4
enum purpose { PURPOSE_EVENT, PURPOSE_ACK, PURPOSE_GAP, PURPOSE_MANAGE };
