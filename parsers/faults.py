"""What the details of a fault mean: si_code, the address, and the kernel's page fault bits."""

from collections.abc import Iterator, Mapping

_ANY_SIGNAL = {
    0: "another process sent it with kill(), so nothing faulted",
    -1: "another process sent it with sigqueue(), so nothing faulted",
    -6: "it was raised with tkill(), as raise() and abort() do",
    128: "the kernel raised it, as for a wild pointer outside the address space",
}
_BY_SIGNAL = {
    "SIGSEGV": (
        ("SEGV_MAPERR", "nothing is mapped at the address"),
        ("SEGV_ACCERR", "the address is mapped, but not for this kind of access"),
        ("SEGV_BNDERR", "a bounds check failed"),
        ("SEGV_PKUERR", "a protection key forbids the access"),
    ),
    "SIGBUS": (
        ("BUS_ADRALN", "the access was misaligned"),
        ("BUS_ADRERR", "the address has no backing, as when a mapped file is cut short or unreadable"),
        ("BUS_OBJERR", "the mapped object reported a hardware error"),
        ("BUS_MCEERR_AR", "the memory that it used has a hardware error"),
        ("BUS_MCEERR_AO", "memory that it had mapped has a hardware error"),
    ),
    "SIGFPE": (
        ("FPE_INTDIV", "an integer was divided by zero"),
        ("FPE_INTOVF", "an integer overflowed"),
        ("FPE_FLTDIV", "a floating-point number was divided by zero"),
        ("FPE_FLTOVF", "a floating-point result overflowed"),
        ("FPE_FLTUND", "a floating-point result underflowed"),
        ("FPE_FLTRES", "a floating-point result was inexact"),
        ("FPE_FLTINV", "a floating-point operation was invalid"),
    ),
    "SIGILL": (
        ("ILL_ILLOPC", "the CPU does not know the instruction"),
        ("ILL_ILLOPN", "the CPU rejected the instruction"),
    ),
}
_BY_NAME = {name: text for codes in _BY_SIGNAL.values() for name, text in codes} | {
    "SI_USER": _ANY_SIGNAL[0],
    "SI_TKILL": _ANY_SIGNAL[-6],
}
# Linux maps nothing below this by default.
_NEAR_ZERO = 0x10000
FAULT_FIELDS = ("si_code", "si_name", "page_fault", "address")


def _si_code(signal: str | None, code: int) -> str | None:
    codes = _BY_SIGNAL.get(signal or "", ())
    if 1 <= code <= len(codes):
        return "si_code {} is {}: {}.".format(code, *codes[code - 1])
    return f"si_code {code}: {_ANY_SIGNAL[code]}." if code in _ANY_SIGNAL else None


def _page_fault(bits: int) -> str:
    access = "a jump to" if bits & 0x10 else "a write to" if bits & 2 else "a read of"
    forbidden = (
        "memory that is not executable" if bits & 0x10 else "read-only memory" if bits & 2 else "protected memory"
    )
    return f"error {bits:x} is {access} {forbidden if bits & 1 else 'unmapped memory'}."


def fault_details(signal: str | None, values: Mapping[str, str]) -> Iterator[str]:
    """Sentences on the groups si_code, si_name, page_fault and address of a rule's match."""
    if "si_code" in values and (sentence := _si_code(signal, int(values["si_code"]))):
        yield sentence
    if values.get("si_name") in _BY_NAME:
        yield f"{values['si_name']}: {_BY_NAME[values['si_name']]}."
    if "page_fault" in values:
        yield _page_fault(int(values["page_fault"], 16))
    if "address" in values and signal in ("SIGSEGV", "SIGBUS") and values.get("si_code") != "128":
        address = 0 if values["address"] == "(nil)" else int(values["address"], 16)
        if address == 0:
            yield "The address is 0: a null pointer."
        elif address < _NEAR_ZERO:
            yield f"The address {address:#x} is near zero: most likely a member {address} bytes into a null pointer."
