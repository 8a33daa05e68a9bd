/* Just enough of CoreMIDI and CoreFoundation, with their C signatures, for the ctypes calls.
   Device 100 has entities 10 and 11, with destination 1 and source 2. Source 3 is virtual. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

const char *kMIDIPropertyUniqueID = "id", *kMIDIPropertyName = "name";
const char *kMIDIPropertyManufacturer = "maker", *kMIDIPropertyModel = "model";
const char *kMIDIPropertyDriverOwner = "driver", *kCFRunLoopDefaultMode = "mode";
int strings_held = 0, turns = 0;

uint32_t MIDIGetDestination(unsigned long index) { return index == 0 ? 1 : 0; }
uint32_t MIDIGetSource(unsigned long index) { return index < 2 ? index + 2 : 0; }

int32_t MIDIEndpointGetEntity(uint32_t endpoint, uint32_t *entity) {
  if (endpoint == 3) return -10842;
  *entity = endpoint + 9;
  return 0;
}

int32_t MIDIEntityGetDevice(uint32_t entity, uint32_t *device) {
  if (!entity) return -50;
  *device = 100;
  return 0;
}

int32_t MIDIObjectGetIntegerProperty(uint32_t object, const char *key, int32_t *value) {
  if (!object || key != kMIDIPropertyUniqueID) return -10835;
  *value = -1000 - (int32_t)object;
  return 0;
}

int32_t MIDIObjectGetStringProperty(uint32_t object, const char *key, const char **value) {
  const char *text = 0;
  if (key == kMIDIPropertyName)
    text = object == 10 ? "In" : object == 11 ? "Out" : object == 100 ? "Pilote IAC" : 0;
  else if (object == 100)
    text = key == kMIDIPropertyManufacturer ? "Apple Inc."
           : key == kMIDIPropertyModel      ? "Gestionnaire IAC \xc3\xa9"
                                            : "com.apple.AppleMIDIIACDriver";
  if (!text) return -10835;
  *value = text;
  strings_held++;
  return 0;
}

bool CFStringGetCString(const char *string, char *buffer, long size, uint32_t encoding) {
  return encoding == 0x08000100 && strncpy(buffer, string, size);
}

void CFRelease(const void *object) { strings_held--; }

int32_t CFRunLoopRunInMode(const char *mode, double seconds, bool once) {
  turns += mode == kCFRunLoopDefaultMode && seconds == 0;
  return 3;
}
