program sets;
var
  st: set of byte;
  bits: bitpacked array[0..11] of 0..7;
  text: shortstring;
begin
  st := [1]; bits[1] := 1; text := 'a'
end.
