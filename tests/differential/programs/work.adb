-- SPDX-License-Identifier: MIT
-- Runs a task, and turns a fault, the overflow of its stack, into an exception.
with Ada.Text_IO; use Ada.Text_IO;

procedure Work is
   function Forever (N : Integer) return Integer is
      Text : constant String := Integer'Image (N);
   begin
      return (if N < 0 then 0 else Forever (N + 1) + Text'Length);
   end Forever;
begin
   while not End_Of_File loop
      declare
         N : constant Integer := Integer'Value (Get_Line);
         task Worker with Storage_Size => 200_000;
         task body Worker is
         begin
            Put_Line (Integer'Image (Forever (N)));
         exception
            when Storage_Error => Put_Line (Float'Image (1.0 / Float (N + 6)));
         end Worker;
      begin
         null;
      end;
   end loop;
end Work;
